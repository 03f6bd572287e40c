import Inequalities
import Potentials

/-! The potential of the law. It rises by no more than the radius, since it bends less as it grows steeper. -/

namespace Minimaxcal

/-- `|x| + K^2 / (K + |x|)`, written as its value at 0 and the rest. -/
def rationalPotential (K x : Rat) : Rat :=
  K + x * x / (K + x.abs)

variable {K : Rat}

theorem rationalPotential_neg (x : Rat) : rationalPotential K (-x) = rationalPotential K x := by
  rw [rationalPotential, rationalPotential, Rat.abs_neg]
  grind

theorem abs_le_rationalPotential (hK : 0 < K) (x : Rat) : x.abs ≤ rationalPotential K x := by
  have positive : 0 < K + x.abs := by grind [Rat.abs]
  have := quotient_nonneg (square_nonneg K) positive
  have : rationalPotential K x = x.abs + K * K / (K + x.abs) := by rw [rationalPotential, ← abs_mul_abs x]; grind
  grind

/-- At `x ≥ 0` the slope is `1 - w`, and a step `s` lands at most `w s^2 / (K - 1)` above the tangent. -/
theorem rationalPotential_near_tangent (hK : 1 < K) {x : Rat} (hx : 0 ≤ x) :
    ∃ w, 0 ≤ w ∧ w ≤ 1 ∧ ∀ s, -1 ≤ s →
      rationalPotential K (x + s) ≤ rationalPotential K x + (1 - w) * s + w * (s * s / (K - 1)) := by
  have positive : 0 < K + x := by grind
  obtain ⟨r, ratio⟩ : ∃ r, r * (K + x) = K := ⟨K / (K + x), Rat.div_mul_cancel (by grind)⟩
  have nonneg : 0 ≤ r := Rat.le_of_mul_le_mul_right (by grind) positive
  have atMostOne : r ≤ 1 := Rat.le_of_mul_le_mul_right (by grind) positive
  have := Rat.mul_le_mul_of_nonneg_left atMostOne nonneg
  refine ⟨r * r, square_nonneg r, by grind, fun s hs => ?_⟩
  have landing : 0 < K + (x + s) := by grind
  calc
    -- Dropping the absolute value only raises the potential, so a step across 0 needs no case of its own.
    _ ≤ K + (x + s) * (x + s) / (K + (x + s)) := Rat.add_le_add_left.mpr
      (quotient_le_of_larger_divisor (square_nonneg _) landing (by grind [Rat.abs]))
    _ = rationalPotential K x + (1 - r * r) * s + r * r * (s * s / (K + (x + s))) := by
      rw [rationalPotential, Rat.abs_of_nonneg hx]
      grind
    _ ≤ _ := Rat.add_le_add_left.mpr (Rat.mul_le_mul_of_nonneg_left
      (quotient_le_of_larger_divisor (square_nonneg s) (by grind) (by grind)) (square_nonneg r))

/-- A step has mean at most `radius` and mean square at most `1/4 + radius^2`. With `K` this large each of them
costs at most `radius`, and they have the weights `1 - w` and `w`. -/
theorem rationalPotential_step {radius x d p : Rat} (hK : 1 < K) (large : 1 / 4 + radius * radius ≤ radius * (K - 1))
    (hx : 0 ≤ x) (hd : 0 ≤ d ∧ d ≤ 1) (hp : 0 ≤ p ∧ p ≤ 1) (near : (p - d).abs ≤ radius) :
    p * rationalPotential K (x + (1 - d)) + (1 - p) * rationalPotential K (x + (0 - d))
      ≤ rationalPotential K x + radius := by
  obtain ⟨w, nonneg, atMostOne, tangent⟩ := rationalPotential_near_tangent hK hx
  have mean : -radius ≤ p - d ∧ p - d ≤ radius := by clear tangent; grind [Rat.abs]
  have meanSquare : p * ((1 - d) * (1 - d) / (K - 1)) + (1 - p) * ((0 - d) * (0 - d) / (K - 1)) ≤ radius := by
    clear tangent near
    have := variance_le p
    have := Rat.mul_nonneg (a := radius - (p - d)) (b := radius + (p - d)) (by grind) (by grind)
    have : (p * (1 - p) + (p - d) * (p - d)) / (K - 1) ≤ radius := by
      rw [← Rat.not_lt, Rat.lt_div_iff (by grind)]; grind
    grind
  have wet := Rat.mul_le_mul_of_nonneg_left (tangent (1 - d) (by grind)) hp.1
  have dry := Rat.mul_le_mul_of_nonneg_left (tangent (0 - d) (by grind)) (c := 1 - p) (by grind)
  have := Rat.mul_le_mul_of_nonneg_left mean.2 (c := 1 - w) (by grind)
  have := Rat.mul_le_mul_of_nonneg_left meanSquare nonneg
  grind

theorem isPotential_rationalPotential {radius : Rat} (hK : 1 < K)
    (large : 1 / 4 + radius * radius ≤ radius * (K - 1)) : IsPotential (rationalPotential K) radius radius where
  covers := abs_le_rationalPotential (by grind)
  step x d p hd hp near := by
    by_cases hx : 0 ≤ x
    · exact rationalPotential_step hK large hx hd hp near
    -- A negative bias is a positive one with the outcomes swapped.
    have mirrored := rationalPotential_step (x := -x) (d := 1 - d) (p := 1 - p) hK large
      (by grind) (by grind) (by grind) (by grind [Rat.abs])
    rw [show -x + (1 - (1 - d)) = -(x + (0 - d)) by grind,
      show -x + (0 - (1 - d)) = -(x + (1 - d)) by grind] at mirrored
    simp only [rationalPotential_neg] at mirrored
    grind

end Minimaxcal
