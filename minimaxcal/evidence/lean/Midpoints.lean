import Sums

/-! The grid of midpoints, and what one round does to a sum over its biases. -/

namespace Minimaxcal

theorem length_midpoints (n : Nat) : (midpoints n).length = n := by
  simp [midpoints]

/-- Forecast `i` lies in the middle of its cell, whose edges are `i / n` and `(i + 1) / n`. -/
theorem getD_midpoints {n i : Nat} (hi : i < n) : (midpoints n).getD i 0 = i / n + 1 / (2 * n) := by
  have : (0 : Rat) < n := Rat.natCast_pos.mpr (by omega)
  simp [midpoints, hi]
  grind

theorem upper_edge {n : Nat} (i : Nat) : ((i + 1 : Nat) / n : Rat) = i / n + 2 * (1 / (2 * n)) := by
  grind

theorem edge_in_unit_interval {n i : Nat} (hn : 0 < n) (hi : i ≤ n) :
    0 ≤ (i / n : Rat) ∧ (i / n : Rat) ≤ 1 := by
  have positive : (0 : Rat) < n := Rat.natCast_pos.mpr hn
  have := Rat.natCast_le_natCast.mpr hi
  have := Rat.natCast_nonneg (a := i)
  constructor
  · rw [← Rat.not_lt, Rat.div_lt_iff positive]; grind
  · rw [← Rat.not_lt, Rat.lt_div_iff positive]; grind

/-- The sum of `ψ` at each forecast's bias. -/
def sumOverBiases (grid : List Rat) (ψ : Rat → Rat) (history : History) : Rat :=
  sum grid.length fun i => ψ (bias grid i history)

theorem sumOverBiases_nil (grid : List Rat) (ψ : Rat → Rat) : sumOverBiases grid ψ [] = grid.length * ψ 0 :=
  sum_const (ψ 0)

/-- A round changes only the term of the forecast that was made. -/
theorem sumOverBiases_cons {grid : List Rat} (ψ : Rat → Rat) (history : History) {i : Nat} (hi : i < grid.length)
    (rain : Bool) :
    sumOverBiases grid ψ ((i, rain) :: history) = sumOverBiases grid ψ history
      + (ψ (bias grid i history + ((if rain then 1 else 0) - grid.getD i 0)) - ψ (bias grid i history)) := by
  have change := sum_single (n := grid.length) i
    (f := fun j => ψ (bias grid j ((i, rain) :: history)) - ψ (bias grid j history))
  simp only [hi, bias, if_true] at change
  rw [← change, sumOverBiases, sumOverBiases, ← sum_add]
  exact sum_congr fun j _ => by grind [bias, Rat.add_zero]

end Minimaxcal
