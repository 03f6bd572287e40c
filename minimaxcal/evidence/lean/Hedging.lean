import Sums

/-! The minimax theorem for one round, in the form that a grid of cells needs. If each forecast is cheap under the
coins at both edges of its cell, then some mix of two forecasts is cheap under both outcomes. -/

namespace Minimaxcal

/-- Playing `i` with chance `w`, and else `j`, costs at most `bound` whether it rains or not. -/
def Hedges (n : Nat) (cost : Nat → Bool → Rat) (bound : Rat) (i j : Nat) (w : Rat) : Prop :=
  i < n ∧ j < n ∧ 0 ≤ w ∧ w ≤ 1 ∧ ∀ rain, w * cost i rain + (1 - w) * cost j rain ≤ bound

/-- The mean of `values` under a coin that gives rain with chance `p`. -/
def underCoin (p : Rat) (values : Bool → Rat) : Rat :=
  p * values true + (1 - p) * values false

/-- If rain costs more after one forecast and no more after another, some mix of them costs the same either way.
That cost is its mean under any coin, so one coin under which both are cheap bounds it. -/
theorem hedges_of_opposite_slopes {n i j : Nat} {cost : Nat → Bool → Rat} {bound p : Rat} (hi : i < n) (hj : j < n)
    (rises : cost i false < cost i true) (falls : cost j true ≤ cost j false)
    (first : underCoin p (cost i) ≤ bound) (second : underCoin p (cost j) ≤ bound) :
    ∃ w, Hedges n cost bound i j w := by
  let spread := (cost i true - cost i false) + (cost j false - cost j true)
  have positive : 0 < spread := by grind
  obtain ⟨w, balances⟩ : ∃ w, w * spread = cost j false - cost j true :=
    ⟨_ / spread, Rat.div_mul_cancel (by grind)⟩
  have nonneg : 0 ≤ w := Rat.le_of_mul_le_mul_right (by grind) positive
  have atMostOne : w ≤ 1 := Rat.le_of_mul_le_mul_right (by grind) positive
  refine ⟨w, hi, hj, nonneg, atMostOne, fun rain => ?_⟩
  calc
    _ = w * underCoin p (cost i) + (1 - w) * underCoin p (cost j) := by cases rain <;> grind [underCoin]
    _ ≤ bound := by
      have := Rat.mul_le_mul_of_nonneg_left first nonneg
      have := Rat.mul_le_mul_of_nonneg_left second (c := 1 - w) (by grind)
      grind

/-- Walk up the grid to the first forecast after which rain costs no more, and mix it with the one before. At
either end of the grid one forecast is enough. -/
theorem exists_hedge {n : Nat} (hn : 0 < n) {cost : Nat → Bool → Rat} {bound : Rat} (edge : Nat → Rat)
    (bottom : edge 0 = 0) (top : edge n = 1)
    (cheap : ∀ i < n, underCoin (edge i) (cost i) ≤ bound ∧ underCoin (edge (i + 1)) (cost i) ≤ bound) :
    ∃ i j w, Hedges n cost bound i j w := by
  have alone (i : Nat) (hi : i < n) (dry : cost i false ≤ bound) (wet : cost i true ≤ bound) :
      ∃ i j w, Hedges n cost bound i j w :=
    ⟨i, i, 1, hi, hi, by decide, by decide, fun rain => by cases rain <;> grind⟩
  refine Classical.byContradiction fun noHedge => ?_
  have rises (i : Nat) (hi : i < n) : cost i false < cost i true := by
    induction i with
    | zero =>
      have dry := (cheap 0 hn).1
      rw [bottom, underCoin] at dry
      exact Rat.not_le.mp fun _ => noHedge (alone 0 hn (by grind) (by grind))
    | succ i earlier =>
      have below : i < n := by omega
      exact Rat.not_le.mp fun falls => noHedge
        ⟨i, i + 1, hedges_of_opposite_slopes below hi (earlier below) falls (cheap i below).2 (cheap _ hi).1⟩
  have last : n - 1 < n := by omega
  have wet := (cheap _ last).2
  rw [Nat.sub_add_cancel hn, top, underCoin] at wet
  have := rises _ last
  exact noHedge (alone _ last (by grind) (by grind))

/-- A hedge after every history is a forecaster. -/
theorem exists_forecaster_of_hedges {grid : List Rat} {cost : History → Nat → Bool → Rat} {bound : History → Rat}
    (hedges : ∀ history, ∃ i j w, Hedges grid.length (cost history) (bound history) i j w) :
    ∃ f : Forecaster grid, ∀ history rain, f.mean history (cost history · rain) ≤ bound history := by
  have mixes (history : History) : ∃ mix : Nat → Rat, (∀ k, 0 ≤ mix k) ∧ sum grid.length mix = 1
      ∧ ∀ rain, sum grid.length (fun k => mix k * cost history k rain) ≤ bound history := by
    obtain ⟨i, j, w, hi, hj, nonneg, atMostOne, cheap⟩ := hedges history
    refine ⟨fun k => (if i = k then w else 0) + (if j = k then 1 - w else 0), by grind, ?_, fun rain => ?_⟩
    · simp only [sum_add, sum_single, hi, hj, if_true]; grind
    · have times (c : Prop) [Decidable c] (x y : Rat) : (if c then x else 0) * y = if c then x * y else 0 := by
        split <;> simp
      simpa only [Rat.add_mul, times, sum_add, sum_single, hi, hj, if_true] using cheap rain
  obtain ⟨mix, valid⟩ := Classical.axiomOfChoice mixes
  exact ⟨⟨mix, fun history => (valid history).1, fun history => (valid history).2.1⟩,
    fun history => (valid history).2.2⟩

end Minimaxcal
