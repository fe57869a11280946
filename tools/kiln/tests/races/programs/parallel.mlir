// Each parallel loop ends in the verdict that it must get.

func.func @neighbours(%n: index, %A: memref<?x?xf32>) {
  affine.parallel (%i) = (0) to (symbol(%n)) { // race-free
    affine.parallel (%j) = (1) to (symbol(%n)) { // race
      %x = affine.load %A[%i, %j - 1] : memref<?x?xf32>
      affine.store %x, %A[%i, %j] : memref<?x?xf32>
    }
  }
  affine.parallel (%i, %j) = (0, 1) to (8, 8) step (1, 2) { // race-free
    %x = affine.load %A[%i, %j - 1] : memref<?x?xf32>
    affine.store %x, %A[%i, %j] : memref<?x?xf32>
  }
  return
}

func.func @tiles(%n: index, %A: memref<?xf32>, %x: f32) {
  affine.parallel (%t) = (0) to (symbol(%n)) step (4) { // race-free
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t)[n] -> (t + 4, n)>(%t)[%n] {
      affine.store %x, %A[%i] : memref<?xf32>
    }
  }
  affine.parallel (%t) = (0) to (symbol(%n)) step (4) { // race
    %v = affine.vector_load %A[%t] : memref<?xf32>, vector<8xf32>
    affine.store %x, %A[%t] : memref<?xf32>
  }
  affine.parallel (%t) = (0) to (symbol(%n)) step (4) { // race-free
    %tile = memref.subview %A[%t] [4] [1] : memref<?xf32> to memref<4xf32, strided<[1], offset: ?>>
    affine.store %x, %tile[3] : memref<4xf32, strided<[1], offset: ?>>
    affine.store %x, %A[%t] : memref<?xf32>
  }
  affine.parallel (%t) = (0) to (symbol(%n)) step (4) { // race
    %tile = memref.subview %A[%t] [4] [2] : memref<?xf32> to memref<4xf32, strided<[2], offset: ?>>
    affine.store %x, %tile[2] : memref<4xf32, strided<[2], offset: ?>>
    affine.store %x, %A[%t] : memref<?xf32>
  }
  return
}

func.func private @elsewhere()

func.func @conditions(%A: memref<8xf32>, %B: memref<8xindex>, %x: f32) {
  %c0 = arith.constant 0 : index
  affine.parallel (%i) = (0) to (8) { // race-free
    affine.if affine_set<(i) : (i - 3 == 0)>(%i) {
      affine.store %x, %A[0] : memref<8xf32>
    }
  }
  affine.parallel (%i) = (0) to (8) { // race
    %first = arith.cmpi eq, %i, %c0 : index
    scf.if %first {
    } else {
      affine.store %x, %A[0] : memref<8xf32>
    }
  }
  affine.parallel (%i) = (0) to (8) { // unknown
    %k = affine.load %B[%i] : memref<8xindex>
    memref.store %x, %A[%k] : memref<8xf32>
  }
  affine.parallel (%i) = (0) to (8) { // race-free
    %old = memref.atomic_rmw addf %x, %A[%c0] : (f32, memref<8xf32>) -> f32
  }
  affine.parallel (%i) = (0) to (8) { // unknown
    func.call @elsewhere() : () -> ()
  }
  return
}

func.func @scratch(%x: f32) -> f32 {
  %shared = memref.alloca() : memref<f32>
  affine.parallel (%i) = (0) to (8) { // race
    affine.store %x, %shared[] : memref<f32>
  }
  %sum = affine.parallel (%i) = (0) to (8) reduce ("addf") -> f32 { // race-free
    %own = memref.alloca() : memref<f32>
    affine.store %x, %own[] : memref<f32>
    affine.yield %x : f32
  }
  return %sum : f32
}

func.func private @shift(%to: memref<16xf32>, %from: memref<16xf32>, %by: index) {
  affine.parallel (%i) = (0) to (8) { // race-free
    %x = affine.load %from[%i + symbol(%by)] : memref<16xf32>
    affine.store %x, %to[%i] : memref<16xf32>
  }
  return
}

func.func private @reverse(%to: memref<16xf32>, %from: memref<16xf32>) {
  affine.parallel (%i) = (0) to (16) { // race
    %x = affine.load %from[15 - %i] : memref<16xf32>
    affine.store %x, %to[%i] : memref<16xf32>
  }
  return
}

func.func @in_place(%A: memref<16xf32>) {
  %c8 = arith.constant 8 : index
  call @shift(%A, %A, %c8) : (memref<16xf32>, memref<16xf32>, index) -> ()
  call @reverse(%A, %A) : (memref<16xf32>, memref<16xf32>) -> ()
  %square = memref.expand_shape %A [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
  affine.parallel (%i) = (0) to (4) { // unknown
    %x = affine.load %A[%i] : memref<16xf32>
    affine.store %x, %square[0, 3 - %i] : memref<4x4xf32>
  }
  return
}
