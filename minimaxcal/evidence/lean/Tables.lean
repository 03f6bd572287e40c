import Sums

/-! A table gives a number for each count of rounds left and each history. One that never rises in expectation is
an upper bound on `expected`, and one that never falls is a lower bound. It need only do so where `inPlay` holds,
if no move leads out of `inPlay`. -/

namespace Minimaxcal

variable {grid : List Rat} (f : Forecaster grid) (a : Adversary)
  (table : Nat → History → Rat) (inPlay : Nat → History → Prop)
  (stays : ∀ left history, inPlay (left + 1) history → ∀ i < grid.length, ∀ rain, inPlay left ((i, rain) :: history))
include stays

theorem expected_le_table
    (ends : ∀ history, inPlay 0 history → totalError grid history ≤ table 0 history)
    (neverRises : ∀ left history, inPlay (left + 1) history → ∀ rain,
      f.mean history (fun i => table left ((i, rain) :: history)) ≤ table (left + 1) history) :
    ∀ left history, inPlay left history → expected f a left history ≤ table left history
  | 0, history, here => ends history here
  | left + 1, history, here => calc
    _ ≤ f.mean history fun i => a.mean history fun rain => table left ((i, rain) :: history) :=
      f.mean_le_mean history fun i hi => a.mean_le_mean history fun rain =>
        expected_le_table ends neverRises left ((i, rain) :: history) (stays left history here i hi rain)
    _ = _ := mean_comm f a history fun i rain => table left ((i, rain) :: history)
    _ ≤ _ := a.mean_le_mean history (neverRises left history here)
    _ = _ := a.mean_const history _

theorem table_le_expected
    (ends : ∀ history, inPlay 0 history → table 0 history ≤ totalError grid history)
    (neverFalls : ∀ left history, inPlay (left + 1) history → ∀ i < grid.length,
      table (left + 1) history ≤ a.mean history fun rain => table left ((i, rain) :: history)) :
    ∀ left history, inPlay left history → table left history ≤ expected f a left history
  | 0, history, here => ends history here
  | left + 1, history, here => calc
    _ = _ := (f.mean_const history _).symm
    _ ≤ _ := f.mean_le_mean history (neverFalls left history here)
    _ ≤ _ := f.mean_le_mean history fun i hi => a.mean_le_mean history fun rain =>
      table_le_expected ends neverFalls left ((i, rain) :: history) (stays left history here i hi rain)

end Minimaxcal
