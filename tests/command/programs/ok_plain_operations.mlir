// Operations without tokens, in several functions, with a size known only at run time.
// These words in a comment must not count: gpu.wait async, !gpu.async.token, #rocdl.target.

func.func @upload(%host: memref<?xi32>, %n: index) -> memref<?xi32> {
  %device = gpu.alloc (%n) : memref<?xi32>
  gpu.memcpy %device, %host : memref<?xi32>, memref<?xi32>
  return %device : memref<?xi32>
}

func.func @"carré"(%device: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %v = memref.load %device[%tx] : memref<?xi32>
    %square = arith.muli %v, %v : i32
    memref.store %square, %device[%tx] : memref<?xi32>
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %values = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %host = memref.alloc(%c4) : memref<?xi32>
  vector.store %values, %host[%c0] : memref<?xi32>, vector<4xi32>
  %device = call @upload(%host, %c4) : (memref<?xi32>, index) -> memref<?xi32>
  scf.for %round = %c0 to %c4 step %c4 {
    func.call @"carré"(%device, %c4) : (memref<?xi32>, index) -> ()
  }
  gpu.memcpy %host, %device : memref<?xi32>, memref<?xi32>
  gpu.dealloc %device : memref<?xi32>
  %result = vector.load %host[%c0] : memref<?xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  vector.print str "nor in a string: !gpu.async.token\n"
  return
}
