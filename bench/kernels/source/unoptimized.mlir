// Kernels as MLIR's users write them: 64-bit indices and memref descriptors.
!matrix = memref<?x?xf32>

gpu.module @kernels {
  gpu.func @mlir_add(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %above = arith.muli %y, %size : index
    %i = arith.addi %above, %x : index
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

  gpu.func @mlir_stencil(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %zero = arith.constant 0.0 : f32
    %column = gpu.global_id x
    %row = gpu.global_id y
    %farther = arith.maxsi %row, %column : index
    %end = arith.addi %farther, %c3 : index
    %inside = arith.cmpi sle, %end, %size : index
    scf.if %inside {
      %total = scf.for %i = %c0 to %c3 step %c1 iter_args(%above = %zero) -> f32 {
        %through = scf.for %j = %c0 to %c3 step %c1 iter_args(%sum = %above) -> f32 {
          %y = arith.addi %row, %i : index
          %x = arith.addi %column, %j : index
          %value = memref.load %a[%y, %x] : !matrix
          %weight = memref.load %b[%i, %j] : !matrix
          %product = arith.mulf %value, %weight : f32
          %next = arith.addf %sum, %product : f32
          scf.yield %next : f32
        }
        scf.yield %through : f32
      }
      memref.store %total, %out[%row, %column] : !matrix
    }
    gpu.return
  }

  gpu.func @mlir_sigmoid(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %one = arith.constant 1.0 : f32
    %column = gpu.global_id x
    %row = gpu.global_id y
    %value = memref.load %a[%row, %column] : !matrix
    %negated = arith.negf %value : f32
    %power = math.exp %negated : f32
    %divisor = arith.addf %one, %power : f32
    %result = arith.divf %one, %divisor : f32
    memref.store %result, %out[%row, %column] : !matrix
    gpu.return
  }

  // As linalg's reductions are lowered: the sum lives in memory.
  gpu.func @mlir_row_sums(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %row = gpu.global_id y
    scf.for %k = %c0 to %size step %c1 {
      %sum = memref.load %out[%row, %c0] : !matrix
      %value = memref.load %a[%row, %k] : !matrix
      %next = arith.addf %sum, %value : f32
      memref.store %next, %out[%row, %c0] : !matrix
    }
    gpu.return
  }

  // As convert-parallel-loops-to-gpu maps loops by default: a block of one thread for each element.
  gpu.func @mlir_single_threads(%a: !matrix, %b: !matrix, %out: !matrix, %size: index) kernel {
    %column = gpu.block_id x
    %row = gpu.block_id y
    %left = memref.load %a[%row, %column] : !matrix
    %right = memref.load %b[%row, %column] : !matrix
    %product = arith.mulf %left, %right : f32
    memref.store %product, %out[%row, %column] : !matrix
    gpu.return
  }
}
