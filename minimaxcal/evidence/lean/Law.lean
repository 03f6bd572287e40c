import ConstantRain
import HuberPotential
import RationalPotential

/-! The value on `n` midpoints, for every `n` and every horizon. -/

namespace Minimaxcal

/-- Theorem 2.2 of Haghtalab's lecture 19: from `n^3` rounds on, some forecaster has a mean ECE of at most `1 / n`. -/
theorem haghtalab (n horizon : Nat) (hn : 0 < n) (ht : n ^ 3 ≤ horizon) :
    ValueAtMost (midpoints n) horizon (1 / n) := by
  have positive : (0 : Rat) < n := Rat.natCast_pos.mpr hn
  have long : (n : Rat) ^ 3 ≤ horizon := by simpa using Rat.natCast_le_natCast.mpr ht
  have half : (0 : Rat) < n / 2 := by grind
  apply (isPotential_huberPotential half _).valueAtMost hn
  have start : huberPotential (n / 2) 0 = n / 4 := by grind [huberPotential, splitCost, parabola, Rat.abs]
  have spare := quotient_nonneg (x := horizon - n ^ 3) (y := 4 * n) (by grind) (by grind)
  calc
    _ = horizon * (1 / n) - (horizon - n ^ 3 : Rat) / (4 * n) := by grind
    _ ≤ _ := by grind

/-- The value nears `1 / (2 n)` like one over the horizon. -/
theorem law (n horizon : Nat) (hn : 0 < n) (ht : 0 < horizon) :
    ValueAtLeast (midpoints n) horizon (1 / (2 * n)) ∧
    ValueAtMost (midpoints n) horizon (1 / (2 * n) + (n + 1) ^ 2 / (2 * horizon)) := by
  refine ⟨valueAtLeast_radius hn horizon, ?_⟩
  have positive : (0 : Rat) < n := Rat.natCast_pos.mpr hn
  have played : (0 : Rat) < horizon := Rat.natCast_pos.mpr ht
  let K : Rat := (n + 1) ^ 2 / (2 * n)
  have hK : 1 < K := (Rat.lt_div_iff (by grind)).mpr (by have := square_nonneg n; grind)
  apply (isPotential_rationalPotential (radius := 1 / (2 * n)) hK (Std.le_of_eq (by grind))).valueAtMost hn
  have start : rationalPotential K 0 = K := by grind [rationalPotential]
  exact Std.le_of_eq (by grind)

end Minimaxcal
