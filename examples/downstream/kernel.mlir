// What a front end might make of a model, with plain locations.
func.func @forward(%x: f32, %w: f32, %b: f32) -> f32 {
  %0 = arith.mulf %x, %w : f32 loc("scale"("model.py":4:0))
  %1 = arith.addf %0, %b : f32 loc("shift"("model.py":5:0))
  %2 = arith.negf %1 : f32 loc("left"("model.py":6:0))
  %3 = arith.negf %1 : f32 loc("right"("model.py":7:0))
  %4 = arith.subf %2, %x : f32 loc("unused"("model.py":8:0))
  %5 = arith.mulf %2, %3 : f32 loc("product"("model.py":9:0))
  return %5 : f32
}
