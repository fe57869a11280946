// The covariance matrix of n samples of m variables; the samples are centred in place
//! arrays = { data = "n, m", cov = "m, m", mean = "m" }
//! operations = "m * m * n"
//! large = { m = 1200, n = 1400 }
//! quick = { m = 400, n = 460 }
#same = affine_map<(i) -> (i)>
func.func @covariance(%m: index, %n: index, %data: memref<?x?xf64>, %cov: memref<?x?xf64>, %mean: memref<?xf64>) {
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %whole = arith.index_cast %n : index to i64
  %count = arith.sitofp %whole : i64 to f64
  %freedom = arith.subf %count, %one : f64
  affine.for %j = 0 to %m {
    affine.store %zero, %mean[%j] : memref<?xf64>
    affine.for %i = 0 to %n {
      %sample = affine.load %data[%i, %j] : memref<?x?xf64>
      %partial = affine.load %mean[%j] : memref<?xf64>
      %sum = arith.addf %partial, %sample : f64
      affine.store %sum, %mean[%j] : memref<?xf64>
    }
    %total = affine.load %mean[%j] : memref<?xf64>
    %average = arith.divf %total, %count : f64
    affine.store %average, %mean[%j] : memref<?xf64>
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      %sample = affine.load %data[%i, %j] : memref<?x?xf64>
      %average = affine.load %mean[%j] : memref<?xf64>
      %centred = arith.subf %sample, %average : f64
      affine.store %centred, %data[%i, %j] : memref<?x?xf64>
    }
  }
  affine.for %i = 0 to %m {
    affine.for %j = #same(%i) to %m {
      affine.store %zero, %cov[%i, %j] : memref<?x?xf64>
      affine.for %k = 0 to %n {
        %left = affine.load %data[%k, %i] : memref<?x?xf64>
        %right = affine.load %data[%k, %j] : memref<?x?xf64>
        %partial = affine.load %cov[%i, %j] : memref<?x?xf64>
        %product = arith.mulf %left, %right : f64
        %sum = arith.addf %partial, %product : f64
        affine.store %sum, %cov[%i, %j] : memref<?x?xf64>
      }
      %total = affine.load %cov[%i, %j] : memref<?x?xf64>
      %scaled = arith.divf %total, %freedom : f64
      affine.store %scaled, %cov[%i, %j] : memref<?x?xf64>
      %mirrored = affine.load %cov[%i, %j] : memref<?x?xf64>
      affine.store %mirrored, %cov[%j, %i] : memref<?x?xf64>
    }
  }
  return
}
