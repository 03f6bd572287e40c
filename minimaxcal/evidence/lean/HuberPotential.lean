import Inequalities
import Potentials

/-! The potential of Haghtalab's theorem: Huber's function, a parabola that goes on as `|x|` from `a` outwards.
As in her proof, a bias is split into drift, which counts in full, and noise, which counts by its square. -/

namespace Minimaxcal

/-- The parabola that touches `|u|` at `a` and `-a`. -/
def parabola (a u : Rat) : Rat :=
  (u * u + a * a) / (2 * a)

/-- The cost of calling `noise` the noise in the bias `x`, and the rest its drift. -/
def splitCost (a x noise : Rat) : Rat :=
  (x - noise).abs + parabola a noise

/-- The cost of the cheapest split, whose noise is the bias cut to `[-a, a]`. -/
def huberPotential (a x : Rat) : Rat :=
  splitCost a x (if x < -a then -a else if a < x then a else x)

variable {a : Rat} (ha : 0 < a)
include ha

theorem parabola_touches : parabola a a = a ∧ parabola a (-a) = a := by
  grind [parabola]

/-- Between `-a` and `a` the parabola's slope is at most 1 in size, and it lies above its tangent there. -/
theorem parabola_le {x : Rat} (inside : -a ≤ x ∧ x ≤ a) (u : Rat) :
    parabola a x ≤ (x - u).abs + parabola a u := by
  have slope : x * (x - u) ≤ a * (x - u).abs := by
    have := @Rat.mul_nonneg (a - x) (x - u)
    have := @Rat.mul_nonneg (a + x) (u - x)
    by_cases sign : 0 ≤ x - u
    · rw [Rat.abs_of_nonneg sign]; grind
    · rw [Rat.abs_of_nonpos (by grind)]; grind
  have := square_nonneg (x - u)
  have : a * parabola a x = (x * x + a * a) / 2 ∧ a * parabola a u = (u * u + a * a) / 2 := by grind [parabola]
  exact Rat.le_of_mul_le_mul_left (by grind) ha

theorem abs_le_splitCost (x noise : Rat) : x.abs ≤ splitCost a x noise := by
  have covers : noise.abs ≤ parabola a noise := by
    have := square_nonneg (noise.abs - a)
    have : a * parabola a noise = (noise.abs * noise.abs + a * a) / 2 := by rw [abs_mul_abs, parabola]; grind
    exact Rat.le_of_mul_le_mul_left (by grind) ha
  have triangle := abs_add_le (x - noise) noise
  rw [Rat.sub_add_cancel] at triangle
  exact Rat.le_trans triangle (Rat.add_le_add_left.mpr covers)

theorem huberPotential_le_splitCost (x noise : Rat) : huberPotential a x ≤ splitCost a x noise := by
  by_cases inside : -a ≤ x ∧ x ≤ a
  · have := parabola_le ha inside noise
    grind [huberPotential, splitCost]
  · have := parabola_touches ha
    have : huberPotential a x = x.abs := by grind [huberPotential, splitCost, Rat.abs]
    exact this ▸ abs_le_splitCost ha x noise

/-- Adding outcome less coin raises the parabola, on average, in proportion to the coin's variance. -/
theorem parabola_step (u p : Rat) :
    p * parabola a (u + (1 - p)) + (1 - p) * parabola a (u + (0 - p)) ≤ parabola a u + 1 / (8 * a) := by
  have := quotient_nonneg (x := 1 / 4 - p * (1 - p)) (y := 2 * a) (by have := variance_le p; grind) (by grind)
  calc
    _ = parabola a u + 1 / (8 * a) - (1 / 4 - p * (1 - p)) / (2 * a) := by grind [parabola]
    _ ≤ _ := by grind

/-- Outcome less coin goes to the noise. Coin less forecast goes to the drift, and is at most `radius`. -/
theorem isPotential_huberPotential (radius : Rat) : IsPotential (huberPotential a) radius (radius + 1 / (8 * a)) where
  covers x := abs_le_splitCost ha x _
  step x d p _ hp near := by
    obtain ⟨noise, cheapest⟩ : ∃ noise, huberPotential a x = (x - noise).abs + parabola a noise := ⟨_, rfl⟩
    have after (outcome : Rat) :
        huberPotential a (x + (outcome - d)) ≤ (x - noise).abs + radius + parabola a (noise + (outcome - p)) := by
      have split := huberPotential_le_splitCost ha (x + (outcome - d)) (noise + (outcome - p))
      rw [splitCost, show x + (outcome - d) - (noise + (outcome - p)) = x - noise + (p - d) by grind] at split
      have drift := abs_add_le (x - noise) (p - d)
      grind only
    have wet := Rat.mul_le_mul_of_nonneg_left (after 1) hp.1
    have dry := Rat.mul_le_mul_of_nonneg_left (after 0) (c := 1 - p) (by grind)
    have := parabola_step ha noise p
    grind

end Minimaxcal
