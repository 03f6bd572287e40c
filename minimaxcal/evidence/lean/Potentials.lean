import Hedging
import Midpoints
import Tables

/-! A potential is a smooth stand-in for the size of one bias. If it rises slowly under every coin near the forecast,
it bounds the value on midpoints. -/

namespace Minimaxcal

/-- `ψ` covers the size of a bias `x`. Forecasting `d`, under a coin `p` within `radius` of it, adds at most `rise`. -/
structure IsPotential (ψ : Rat → Rat) (radius rise : Rat) : Prop where
  covers : ∀ x, x.abs ≤ ψ x
  step : ∀ x d p, 0 ≤ d ∧ d ≤ 1 → 0 ≤ p ∧ p ≤ 1 → (p - d).abs ≤ radius →
    p * ψ (x + (1 - d)) + (1 - p) * ψ (x + (0 - d)) ≤ ψ x + rise

variable {n : Nat} {ψ : Rat → Rat} {rise : Rat} (potential : IsPotential ψ (1 / (2 * n)) rise) (hn : 0 < n)
include potential hn

/-- Under the coin at either edge of its cell, a forecast adds at most `rise` to the sum of the potentials. -/
theorem IsPotential.cheap_at_edge (history : History) {i k : Nat} (hi : i < n) (isEdge : k = i ∨ k = i + 1) :
    underCoin (k / n) (fun rain => sumOverBiases (midpoints n) ψ ((i, rain) :: history))
      ≤ sumOverBiases (midpoints n) ψ history + rise := by
  have positive : (0 : Rat) < n := Rat.natCast_pos.mpr hn
  have lowerEdge := edge_in_unit_interval hn (Nat.le_of_lt hi)
  have upperEdge := edge_in_unit_interval hn (show i + 1 ≤ n from hi)
  have width := upper_edge (n := n) i
  have radius : (0 : Rat) < 1 / (2 * n) := (Rat.lt_div_iff (by grind)).mpr (by grind)
  have := potential.step (bias (midpoints n) i history) (i / n + 1 / (2 * n)) (k / n) (by grind)
    (edge_in_unit_interval hn (by omega)) (by rcases isEdge with rfl | rfl <;> grind [Rat.abs])
  simp only [underCoin, sumOverBiases_cons ψ history ((length_midpoints n).symm ▸ hi), getD_midpoints hi,
    if_true, Bool.false_eq_true, if_false]
  grind

/-- The sum of the potentials starts at `n * ψ 0`, gains at most `rise` a round, and ends above the total error. -/
theorem IsPotential.valueAtMost {horizon : Nat} {upper : Rat} (enough : n * ψ 0 + horizon * rise ≤ horizon * upper) :
    ValueAtMost (midpoints n) horizon upper := by
  have positive : (0 : Rat) < n := Rat.natCast_pos.mpr hn
  let Φ := sumOverBiases (midpoints n) ψ
  obtain ⟨f, slow⟩ := exists_forecaster_of_hedges (grid := midpoints n)
    (cost := fun history i rain => Φ ((i, rain) :: history)) (bound := fun history => Φ history + rise)
    fun history => by
      rw [length_midpoints]
      exact exists_hedge hn (fun k => k / n) (by grind) (by grind) fun i hi =>
        ⟨potential.cheap_at_edge hn history hi (.inl rfl), potential.cheap_at_edge hn history hi (.inr rfl)⟩
  refine ⟨f, fun a => ?_⟩
  let table (left : Nat) (history : History) := Φ history + left * rise
  have start : table horizon [] ≤ horizon * upper := by simpa only [table, Φ, sumOverBiases_nil, length_midpoints]
  refine Rat.le_trans ?_ start
  refine expected_le_table f a table (fun _ _ => True) (by simp) ?ends ?neverRises horizon [] trivial
  case ends =>
    intro history _
    have : totalError (midpoints n) history ≤ Φ history := sum_le_sum fun i _ => potential.covers _
    grind
  case neverRises =>
    intro left history _ rain
    have := slow history rain
    have := f.mean_const history (left * rise)
    simp only [table, Forecaster.mean, Rat.mul_add, sum_add] at *
    grind

end Minimaxcal
