import Checking
import Tables

/-! The checking function is sound. A certificate's rows make a forecaster and an adversary that read the whole
history. What has been paid, plus the state's upper bound, never rises in expectation under that forecaster. With the
lower bound, it never falls under that adversary. -/

namespace Minimaxcal

theorem least_le (f : Nat → Nat) {i last : Nat} (hi : i ≤ last) : least last f ≤ f i := by
  induction last <;> grind [least]

theorem le_of_equal_sides {p q r s : Rat} (below : p ≤ q) (left : r = p) (right : s = q) : r ≤ s :=
  left ▸ right ▸ below

namespace Certificate

variable {c : Certificate}

theorem backup_low_le (after : Nat → Bool → Bounds) (weights : Weights) {x : Nat} (hx : x < c.size) :
    c.whole * (c.backup after weights).low ≤ weights.dry * (after x false).low + weights.wet * (after x true).low := by
  refine Nat.le_trans (Nat.mul_div_le ..) (Nat.le_trans (least_le _ (i := x) (by omega)) ?_)
  simp only [getD_map_range _ _ hx, Nat.le_refl]

theorem le_backup_high (positive : 0 < c.whole) (after : Nat → Bool → Bounds) (weights : Weights) (rain : Bool) :
    natSum c.size (fun x => weights.forecasts.getD x 0 * (after x rain).high)
      ≤ c.whole * (c.backup after weights).high := by
  have roundsUp (n : Nat) : n ≤ c.whole * ((n + (c.whole - 1)) / c.whole) := by
    have := Nat.lt_mul_div_succ (n + (c.whole - 1)) positive
    rw [Nat.mul_succ] at this
    omega
  have column (rain : Bool) :
      natSum c.size (fun x => weights.forecasts.getD x 0 * (((List.range c.size).map (after · rain)).getD x {}).high)
        = natSum c.size fun x => weights.forecasts.getD x 0 * (after x rain).high := by
    apply Rat.natCast_inj.mp
    rw [cast_natSum, cast_natSum]
    exact sum_congr fun x hx => by rw [getD_map_range _ _ hx]
  refine Nat.le_trans ?_ (roundsUp _)
  simp only [column]
  cases rain <;> simp only [Nat.le_max_left, Nat.le_max_right]

/-- The rounds that are still to be played. -/
def remaining (c : Certificate) (history : History) : List Round := c.rounds.drop history.length

/-- How both sides play after a history. Where it has no proper row, any mixes will do: play never gets there. -/
def weightsAt (c : Certificate) (history : History) : Weights :=
  let rounds := c.remaining history
  let row := (rounds.headD .empty).find (c.state rounds.length history)
  (row.filter (c.AreMixes ·)).getD { forecasts := [c.whole], dry := c.whole, wet := 0 }

/-- The bounds on what is still to be paid after a history. -/
def boundsAt (c : Certificate) (left : Nat) (history : History) : Bounds :=
  ((c.table (c.remaining history)).find (c.state left history)).getD {}

/-- The certificate covers every way of going on from this history, for `left` rounds. -/
def Covers (c : Certificate) (left : Nat) (history : History) : Prop :=
  (c.remaining history).length = left ∧ c.isComplete (c.remaining history) ∧
    lists (c.remaining history) (c.state left history)

/-- One round from a covered history: every move stays covered, and the bounds are the backup of those that follow. -/
theorem Covers.round (valid : c.Valid) {left : Nat} {history : History} (covered : c.Covers (left + 1) history) :
    (∀ x < c.size, ∀ rain, c.Covers left ((x, rain) :: history)) ∧
    ∃ after, c.boundsAt (left + 1) history = c.backup after (c.weightsAt history) ∧ ∀ x rain,
      let played := (x, rain) :: history
      precision * c.paid left played + (c.boundsAt left played).low
        = precision * c.paid (left + 1) history + (after x rain).low ∧
      precision * c.paid left played + (c.boundsAt left played).high
        = precision * c.paid (left + 1) history + (after x rain).high := by
  obtain ⟨length, complete, listed⟩ := covered
  obtain ⟨round, later, split⟩ := List.exists_cons_of_length_eq_add_one length
  have rest (move) : c.remaining (move :: history) = later := by
    rw [remaining, List.length_cons, ← List.tail_drop, ← remaining, split, List.tail_cons]
  rw [split] at length complete listed
  obtain rfl : later.length = left := Nat.succ.inj length
  obtain ⟨weights, found⟩ := Option.isSome_iff_exists.mp listed
  obtain ⟨laterComplete, rowsPass⟩ := Bool.and_eq_true_iff.mp complete
  obtain ⟨mixes, successors⟩ := Bool.and_eq_true_iff.mp (StateTree.test_of_find rowsPass found)
  refine ⟨fun x hx rain => ?_, c.afterMoves later.length (c.table later) (c.state (later.length + 1) history), ?_, ?_⟩
  · rw [Covers, rest, ScaledGrid.state_cons valid]
    simp only [List.all_eq_true] at successors
    exact ⟨rfl, laterComplete, successors x (List.mem_range.mpr hx) rain (by cases rain <;> simp)⟩
  · simp only [boundsAt, weightsAt, split, table, StateTree.find_map, List.headD_cons, List.length_cons, found,
      Option.filter_some, mixes, if_true, Option.map_some, Option.getD_some]
  · simp [boundsAt, rest, afterMoves, ScaledGrid.state_cons valid, ScaledGrid.paid_cons valid, Nat.mul_add,
      Nat.add_assoc]

theorem weightsAt_areMixes (valid : c.Valid) (history : History) : c.AreMixes (c.weightsAt history) := by
  have first (n : Nat) : natSum (n + 1) ([c.whole].getD · 0) = c.whole := by
    induction n <;> simp_all [natSum]
  have other : c.AreMixes { forecasts := [c.whole], dry := c.whole, wet := 0 } :=
    ⟨Nat.sub_add_cancel valid.1 ▸ first (c.size - 1), rfl⟩
  simp only [weightsAt]
  generalize StateTree.find .. = row
  cases kept : row.filter (c.AreMixes ·) with
  | none => exact other
  | some weights => exact of_decide_eq_true (Option.filter_eq_some_iff.mp kept).2

/-- An inequality between whole numbers, as one between averages of total errors. -/
theorem scaled_le (c : Certificate) {m n : Nat} (below : m ≤ n) :
    c.unit * (c.whole : Rat)⁻¹ * m ≤ c.unit * (c.whole : Rat)⁻¹ * n :=
  Rat.mul_le_mul_of_nonneg_left (Rat.natCast_le_natCast.mpr below)
    (Rat.mul_nonneg (Rat.mul_nonneg (inv_natCast_nonneg _) (inv_natCast_nonneg _)) (inv_natCast_nonneg _))

/-- At the end nothing is left to pay, and what has been paid is the total error. -/
theorem Covers.final (valid : c.Valid) {history : History} (covered : c.Covers 0 history) :
    c.boundsAt 0 history = {} ∧ totalError c.grid history = c.unit * (precision * c.paid 0 history : Nat) := by
  have : (precision : Rat) ≠ 0 := by simp [precision]
  constructor
  · rw [boundsAt, List.eq_nil_of_length_eq_zero covered.1]; rfl
  · rw [ScaledGrid.totalError_eq valid, unit, Rat.natCast_mul]; grind

variable (valid : c.Valid) (positive : 0 < c.whole)

def forecaster : Forecaster c.grid where
  mix history x := (c.whole : Rat)⁻¹ * ((c.weightsAt history).forecasts.getD x 0 : Nat)
  nonneg _ _ := Rat.mul_nonneg (inv_natCast_nonneg _) Rat.natCast_nonneg
  total history := by
    rw [sum_mul_left, ScaledGrid.length_grid, ← cast_natSum, (weightsAt_areMixes valid history).1]
    exact Rat.inv_mul_cancel _ (by simp; omega)

def adversary : Adversary where
  rain history := (c.whole : Rat)⁻¹ * (c.weightsAt history).wet
  valid history := by
    have atMost : (c.weightsAt history).wet ≤ c.whole := by have := (weightsAt_areMixes valid history).2; omega
    refine ⟨Rat.mul_nonneg (inv_natCast_nonneg _) Rat.natCast_nonneg, ?_⟩
    rw [← Rat.inv_mul_cancel c.whole (by simp; omega)]
    exact Rat.mul_le_mul_of_nonneg_left (Rat.natCast_le_natCast.mpr atMost) (inv_natCast_nonneg _)

theorem expected_le_high (a : Adversary) : ∀ left history, c.Covers left history →
    expected (forecaster valid positive) a left history
      ≤ c.unit * (precision * c.paid left history + (c.boundsAt left history).high : Nat) := by
  refine expected_le_table _ a _ c.Covers ?_ ?_ ?_
  · exact fun _ _ covered x hx => (covered.round valid).1 x (ScaledGrid.length_grid ▸ hx)
  · exact fun _ covered => by simp [covered.final valid]
  · intro left history covered rain
    obtain ⟨after, backedUp, follows⟩ := (covered.round valid).2
    have bound := c.scaled_le (le_backup_high positive after (c.weightsAt history) rain)
    have cancel := Rat.inv_mul_cancel c.whole (by simp; omega)
    have sunk := (forecaster valid positive).mean_const history (c.unit * (precision * c.paid (left + 1) history : Nat))
    rw [cast_natSum, ← sum_mul_left, ← ScaledGrid.length_grid] at bound
    simp only [(follows _ rain).2, backedUp, Rat.natCast_add, Forecaster.mean, Rat.mul_add, sum_add] at sunk ⊢
    rw [sunk, Rat.add_le_add_left]
    refine le_of_equal_sides bound (sum_congr fun x _ => ?_) ?_ <;>
      simp only [forecaster, Rat.natCast_mul] <;> grobner

theorem low_le_expected (f : Forecaster c.grid) : ∀ left history, c.Covers left history →
    c.unit * (precision * c.paid left history + (c.boundsAt left history).low : Nat)
      ≤ expected f (adversary valid positive) left history := by
  refine table_le_expected f _ _ c.Covers ?_ ?_ ?_
  · exact fun _ _ covered x hx => (covered.round valid).1 x (ScaledGrid.length_grid ▸ hx)
  · exact fun _ covered => by simp [covered.final valid]
  · intro left history covered x hx
    obtain ⟨after, backedUp, follows⟩ := (covered.round valid).2
    have bound := c.scaled_le (backup_low_le after (c.weightsAt history) (ScaledGrid.length_grid ▸ hx))
    have cancel := Rat.inv_mul_cancel c.whole (by simp; omega)
    have total := congrArg (Nat.cast (R := Rat)) (weightsAt_areMixes valid history).2
    simp only [Adversary.mean, (follows x _).1, backedUp]
    simp only [adversary, Rat.natCast_add, Rat.natCast_mul] at bound total ⊢
    have := (Rat.add_le_add_left (c := c.unit * (precision * c.paid (left + 1) history))).mpr bound
    clear follows
    exact le_of_equal_sides this (by grobner) (by grobner)

/-- Whatever passes the check is true of the game. -/
theorem sound (c : Certificate) {grid : List Rat} {horizon : Nat} {lower upper : Rat}
    (passed : c.proves grid horizon lower upper) :
    ValueAtLeast grid horizon lower ∧ ValueAtMost grid horizon upper := by
  simp only [proves, Bool.and_eq_true, decide_eq_true_iff] at passed
  obtain ⟨⟨⟨⟨⟨⟨⟨rfl, length⟩, valid⟩, positive⟩, complete⟩, listed⟩, low⟩, high⟩ := passed
  have covered : c.Covers horizon [] := ⟨length, complete, listed⟩
  refine ⟨⟨adversary valid positive, fun f => ?_⟩, forecaster valid positive, fun a => ?_⟩
  · have bound := low_le_expected valid positive f horizon [] covered
    rw [ScaledGrid.paid_nil, Nat.mul_zero, Nat.zero_add] at bound
    exact Rat.le_trans low bound
  · have bound := expected_le_high valid positive a horizon [] covered
    rw [ScaledGrid.paid_nil, Nat.mul_zero, Nat.zero_add] at bound
    exact Rat.le_trans bound high

end Certificate

end Minimaxcal
