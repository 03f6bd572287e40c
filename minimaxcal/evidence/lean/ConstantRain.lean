import Midpoints
import Tables

/-! The law's lower end. If it always rains, each round adds at least `1 / (2 n)` to the sum of the biases. -/

namespace Minimaxcal

def constantRain : Adversary := ⟨fun _ => 1, by grind⟩

theorem valueAtLeast_radius {n : Nat} (hn : 0 < n) (horizon : Nat) :
    ValueAtLeast (midpoints n) horizon (1 / (2 * n)) := by
  refine ⟨constantRain, fun f => ?_⟩
  let table (left : Nat) (history : History) := sumOverBiases (midpoints n) id history + left * (1 / (2 * n))
  have start : table horizon [] = horizon * (1 / (2 * n)) := by simp [table, sumOverBiases_nil, Rat.zero_add]
  rw [← start]
  refine table_le_expected f constantRain table (fun _ _ => True) (by simp) ?ends ?neverFalls horizon [] trivial
  case ends =>
    intro history _
    have : sumOverBiases (midpoints n) id history ≤ totalError (midpoints n) history :=
      sum_le_sum fun i _ => by grind [Rat.abs]
    grind
  case neverFalls =>
    intro left history _ i hi
    have inGrid : i < n := length_midpoints n ▸ hi
    have atMostOne := (edge_in_unit_interval hn (i := i + 1) inGrid).2
    rw [upper_edge] at atMostOne
    simp only [table, Adversary.mean, constantRain, sumOverBiases_cons id history hi, getD_midpoints inGrid, id]
    grind

end Minimaxcal
