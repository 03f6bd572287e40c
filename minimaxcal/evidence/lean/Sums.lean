import Statement

/-! Finite sums, and averages under a mix. -/

namespace Minimaxcal

variable {n : Nat} {f g : Nat → Rat}

theorem sum_congr (same : ∀ i < n, f i = g i) : sum n f = sum n g := by
  induction n <;> grind [sum]

theorem sum_le_sum (below : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n <;> grind [sum]

theorem sum_add : sum n (fun i => f i + g i) = sum n f + sum n g := by
  induction n <;> grind [sum]

theorem sum_mul_left (c : Rat) : sum n (fun i => c * f i) = c * sum n f := by
  induction n <;> grind [sum]

theorem sum_const (c : Rat) : sum n (fun _ => c) = n * c := by
  induction n <;> simp_all [sum] <;> grind

theorem sum_single (j : Nat) : sum n (fun i => if j = i then f i else 0) = if j < n then f j else 0 := by
  induction n <;> grind [sum]

/-- The average of `values` under the forecaster's mix after this history. -/
abbrev Forecaster.mean {grid : List Rat} (f : Forecaster grid) (history : History) (values : Nat → Rat) : Rat :=
  sum grid.length fun i => f.mix history i * values i

theorem Forecaster.mean_le_mean {grid : List Rat} (f : Forecaster grid) (history : History) {u v : Nat → Rat}
    (below : ∀ i < grid.length, u i ≤ v i) : f.mean history u ≤ f.mean history v :=
  sum_le_sum fun i hi => Rat.mul_le_mul_of_nonneg_left (below i hi) (f.nonneg history i)

theorem Forecaster.mean_const {grid : List Rat} (f : Forecaster grid) (history : History) (c : Rat) :
    f.mean history (fun _ => c) = c := by
  rw [mean, sum_congr fun i _ => Rat.mul_comm _ c, sum_mul_left, f.total, Rat.mul_one]

/-- The average of `values` under the adversary's coin after this history. -/
abbrev Adversary.mean (a : Adversary) (history : History) (values : Bool → Rat) : Rat :=
  a.rain history * values true + (1 - a.rain history) * values false

theorem Adversary.mean_le_mean (a : Adversary) (history : History) {u v : Bool → Rat}
    (below : ∀ rain, u rain ≤ v rain) : a.mean history u ≤ a.mean history v := by
  have valid := a.valid history
  have := Rat.mul_le_mul_of_nonneg_left (below true) valid.1
  have := Rat.mul_le_mul_of_nonneg_left (below false) (c := 1 - a.rain history) (by grind)
  grind

theorem Adversary.mean_const (a : Adversary) (history : History) (c : Rat) :
    a.mean history (fun _ => c) = c := by
  grind

/-- Both sides move at once, so either may be averaged over first. -/
theorem mean_comm {grid : List Rat} (f : Forecaster grid) (a : Adversary) (history : History)
    (values : Nat → Bool → Rat) :
    f.mean history (fun i => a.mean history (values i))
      = a.mean history fun rain => f.mean history (values · rain) := by
  simp only [Forecaster.mean, Adversary.mean, ← sum_mul_left, ← sum_add]
  exact sum_congr (by grind)

end Minimaxcal
