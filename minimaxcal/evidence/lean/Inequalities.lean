import Statement

/-! Facts on squares, quotients and absolute values that Lean's own library lacks. -/

namespace Minimaxcal

theorem square_nonneg (x : Rat) : 0 ≤ x * x := by
  by_cases sign : 0 ≤ x
  · exact Rat.mul_nonneg sign sign
  · have := Rat.mul_nonneg (a := -x) (b := -x) (by grind) (by grind)
    grind

theorem quotient_nonneg {x y : Rat} (hx : 0 ≤ x) (hy : 0 < y) : 0 ≤ x / y :=
  Rat.mul_nonneg hx (Rat.le_of_lt (Rat.inv_pos.mpr hy))

theorem quotient_le_of_larger_divisor {x small large : Rat} (hx : 0 ≤ x) (positive : 0 < small)
    (larger : small ≤ large) : x / large ≤ x / small := by
  have := quotient_nonneg (Rat.mul_nonneg hx (b := large - small) (by grind))
    (Rat.mul_pos positive (b := large) (by grind))
  have : x / small - x / large = x * (large - small) / (small * large) := by grind
  grind

theorem abs_mul_abs (x : Rat) : x.abs * x.abs = x * x := by
  grind [Rat.abs]

theorem abs_add_le (x y : Rat) : (x + y).abs ≤ x.abs + y.abs := by
  grind [Rat.abs]

/-- A coin's variance is at most 1/4. -/
theorem variance_le (p : Rat) : p * (1 - p) ≤ 1 / 4 := by
  have := square_nonneg (p - 1 / 2)
  grind

end Minimaxcal
