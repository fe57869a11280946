// Each division and logarithm is under a condition that keeps it from trapping, or in a loop that does not run.
func.func @guarded(%n: index, %zero: f64, %none: i32, %A: memref<?x?xf64>, %B: memref<?x?xf64>) {
  %one = arith.constant 1.0 : f64
  %nought = arith.constant 0.0 : f64
  %seven = arith.constant 7 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = affine.load %A[%i, %j] : memref<?x?xf64>
      %positive = arith.cmpf ogt, %a, %nought : f64
      %b = scf.if %positive -> f64 {
        %log = math.log %a : f64
        %quotient = arith.divf %log, %a : f64
        scf.yield %quotient : f64
      } else {
        scf.yield %one : f64
      }
      %negative = arith.cmpf olt, %a, %nought : f64
      %c = scf.if %negative -> f64 {
        %infinite = arith.divf %one, %zero : f64
        %remainder = arith.remsi %seven, %none : i32
        %float = arith.sitofp %remainder : i32 to f64
        %sum = arith.addf %infinite, %float : f64
        scf.yield %sum : f64
      } else {
        scf.yield %b : f64
      }
      affine.store %c, %B[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
