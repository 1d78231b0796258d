// Kernels as MLIR's users write them: 64-bit indices and memref descriptors.
!matrix = memref<?x?xf32>

gpu.module @kernels {
  gpu.func @mlir_add(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %i = gpu.global_id x
    %row = arith.divsi %i, %size : index
    %column = arith.remsi %i, %size : index
    %inside = arith.cmpi slt, %row, %size : index
    scf.if %inside {
      %left = memref.load %a[%row, %column] : !matrix
      %right = memref.load %b[%row, %column] : !matrix
      %sum = arith.addf %left, %right : f32
      memref.store %sum, %out[%row, %column] : !matrix
    }
    gpu.return
  }

  gpu.func @mlir_product(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %column = gpu.global_id x
    %row = gpu.global_id y
    %farther = arith.maxsi %row, %column : index
    %inside = arith.cmpi slt, %farther, %size : index
    scf.if %inside {
      %total = scf.for %k = %c0 to %size step %c1 iter_args(%sum = %zero) -> f32 {
        %left = memref.load %a[%row, %k] : !matrix
        %right = memref.load %b[%k, %column] : !matrix
        %product = arith.mulf %left, %right : f32
        %next = arith.addf %sum, %product : f32
        scf.yield %next : f32
      }
      memref.store %total, %out[%row, %column] : !matrix
    }
    gpu.return
  }

  gpu.func @mlir_transpose(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %column = gpu.global_id x
    %row = gpu.global_id y
    %farther = arith.maxsi %row, %column : index
    %inside = arith.cmpi slt, %farther, %size : index
    scf.if %inside {
      %value = memref.load %a[%column, %row] : !matrix
      memref.store %value, %out[%row, %column] : !matrix
    }
    gpu.return
  }
}
