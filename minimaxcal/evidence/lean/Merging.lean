import Sums

/-! Why a certificate may list states and not histories. With `left` rounds to go, the bias of a forecast `d` can fall
by at most `left * d`, and rise by at most `left * (1 - d)`. One that is further from 0 than that keeps its sign to
the end, so the excess can be paid at once. A state is the biases less that excess. This file shows that the next
state and the next payment depend on the state alone, and that the payments add up to the total error. -/

namespace Minimaxcal

/-- The sum of `f i` over `i < n`, in whole numbers. -/
def natSum (n : Nat) (f : Nat → Nat) : Nat :=
  match n with
  | 0 => 0
  | n + 1 => natSum n f + f n

theorem cast_natSum (n : Nat) (f : Nat → Nat) : (natSum n f : Rat) = sum n fun i => f i := by
  induction n <;> simp_all [natSum, sum]

theorem natSum_add_of {n : Nat} {f g h : Nat → Nat} (split : ∀ i < n, h i = f i + g i) :
    natSum n h = natSum n f + natSum n g := by
  induction n <;> grind [natSum]

theorem inv_natCast_nonneg : ∀ n : Nat, 0 ≤ (n : Rat)⁻¹
  | 0 => by simp
  | n + 1 => Rat.le_of_lt (Rat.inv_pos.mpr (Rat.natCast_pos.mpr n.succ_pos))

theorem getD_map_range {α : Type} {n i : Nat} (f : Nat → α) (other : α) (hi : i < n) :
    ((List.range n).map f).getD i other = f i := by
  simp [hi]

/-- A grid whose forecasts are `points` over the common denominator `scale`. -/
structure ScaledGrid where
  scale : Nat
  points : List Nat

/-- Each forecast's clamped bias, times the grid's scale. -/
abbrev State := List Int

namespace ScaledGrid

variable (g : ScaledGrid)

def size : Nat := g.points.length

def point (i : Nat) : Nat := g.points.getD i 0

def grid : List Rat := g.points.map fun (point : Nat) => point / g.scale

/-- There is a forecast, and each is a probability. -/
abbrev Valid : Prop := 0 < g.size ∧ 0 < g.scale ∧ ∀ i < g.size, g.point i ≤ g.scale

/-- What a round with forecast `x` adds to the scaled bias of forecast `i`. -/
def step (x : Nat) (rain : Bool) (i : Nat) : Int :=
  if x = i then (if rain then g.scale else 0) - g.point i else 0

def scaledBias (i : Nat) : History → Int
  | [] => 0
  | (x, rain) :: earlier => scaledBias i earlier + g.step x rain i

/-- The nearest scaled bias from which forecast `i` can still come back to 0 in `left` rounds. -/
def clamp (left i : Nat) (bias : Int) : Int :=
  max (-(left * (g.scale - g.point i) : Nat)) (min bias (left * g.point i : Nat))

def excess (left i : Nat) (bias : Int) : Nat := (bias - g.clamp left i bias).natAbs

/-- The state after this history, with `left` rounds to go. -/
def state (left : Nat) (history : History) : State :=
  (List.range g.size).map fun i => g.clamp left i (g.scaledBias i history)

/-- All that has been paid along this history, times the scale. -/
def paid (left : Nat) (history : History) : Nat :=
  natSum g.size fun i => g.excess left i (g.scaledBias i history)

/-- The state after a round, with `left` more to go. -/
def next (left : Nat) (state : State) (x : Nat) (rain : Bool) : State :=
  (List.range g.size).map fun i => g.clamp left i (state.getD i 0 + g.step x rain i)

/-- What that round pays, times the scale. -/
def payment (left : Nat) (state : State) (x : Nat) (rain : Bool) : Nat :=
  natSum g.size fun i => g.excess left i (state.getD i 0 + g.step x rain i)

variable {g}

theorem clamp_above {left i : Nat} {bias : Int} (past : (left * g.point i : Nat) ≤ bias) :
    g.clamp left i bias = (left * g.point i : Nat) := by
  rw [clamp]; omega

theorem clamp_below {left i : Nat} {bias : Int} (past : bias ≤ -(left * (g.scale - g.point i) : Nat)) :
    g.clamp left i bias = -(left * (g.scale - g.point i) : Nat) := by
  rw [clamp]; omega

/-- Clamping a round earlier changes neither where a bias ends up, nor the sum that is paid for it. -/
theorem clamp_early {i : Nat} (probability : g.point i ≤ g.scale) (left x : Nat) (rain : Bool) (bias : Int) :
    let early := g.clamp (left + 1) i bias + g.step x rain i
    let late := bias + g.step x rain i
    g.clamp left i late = g.clamp left i early ∧
      g.excess left i late = g.excess (left + 1) i bias + g.excess left i early := by
  intro early late
  have short : -(g.point i : Int) ≤ g.step x rain i ∧ g.step x rain i ≤ (g.scale - g.point i : Nat) := by
    cases rain <;> simp only [step, Bool.false_eq_true, if_true, if_false] <;> omega
  simp only [excess]
  have fall := Nat.add_one_mul left (g.point i)
  have rise := Nat.add_one_mul left (g.scale - g.point i)
  by_cases above : ((left + 1) * g.point i : Nat) ≤ bias
  · have := clamp_above above
    rw [clamp_above (bias := late) (by omega), clamp_above (bias := early) (by omega)]
    exact ⟨rfl, by omega⟩
  by_cases below : bias ≤ -((left + 1) * (g.scale - g.point i) : Nat)
  · have := clamp_below below
    rw [clamp_below (bias := late) (by omega), clamp_below (bias := early) (by omega)]
    exact ⟨rfl, by omega⟩
  have kept : g.clamp (left + 1) i bias = bias := by rw [clamp]; omega
  simp [early, late, kept]

theorem state_cons (valid : g.Valid) (left x : Nat) (rain : Bool) (history : History) :
    g.state left ((x, rain) :: history) = g.next left (g.state (left + 1) history) x rain := by
  refine List.map_congr_left fun i listed => ?_
  have hi := List.mem_range.mp listed
  rw [state, getD_map_range _ _ hi]
  exact (clamp_early (valid.2.2 i hi) ..).1

theorem paid_cons (valid : g.Valid) (left x : Nat) (rain : Bool) (history : History) :
    g.paid left ((x, rain) :: history)
      = g.paid (left + 1) history + g.payment left (g.state (left + 1) history) x rain := by
  refine natSum_add_of fun i hi => ?_
  rw [state, getD_map_range _ _ hi]
  exact (clamp_early (valid.2.2 i hi) ..).2

theorem paid_nil (left : Nat) : g.paid left [] = 0 := by
  have : g.paid left [] = g.paid left [] + g.paid left [] :=
    natSum_add_of fun i _ => by simp only [excess, clamp, scaledBias]; omega
  omega

theorem length_grid : g.grid.length = g.size := List.length_map _

theorem bias_eq {i : Nat} (valid : g.Valid) (hi : i < g.size) (history : History) :
    bias g.grid i history = (g.scale : Rat)⁻¹ * g.scaledBias i history := by
  have forecast : g.grid.getD i 0 = g.point i / g.scale := by simp [grid, point, show i < g.points.length from hi]
  have : (g.scale : Rat) ≠ 0 := by simp; omega
  induction history with
  | nil => simp [bias, scaledBias]
  | cons move earlier ih =>
    obtain ⟨x, rain⟩ := move
    simp only [bias, scaledBias, step, ih, forecast]
    cases rain <;> split <;> simp [Rat.intCast_natCast] <;> grind

/-- With no round left, every bias is all excess. -/
theorem totalError_eq (valid : g.Valid) (history : History) :
    totalError g.grid history = (g.scale : Rat)⁻¹ * g.paid 0 history := by
  rw [totalError, paid, cast_natSum, ← sum_mul_left, length_grid]
  refine sum_congr fun i hi => ?_
  rw [bias_eq valid hi]
  generalize g.scaledBias i history = bias
  have whole : g.excess 0 i bias = bias.natAbs := by simp only [excess, clamp]; omega
  have nonneg : 0 ≤ (g.scale : Rat)⁻¹ * bias.natAbs := Rat.mul_nonneg (inv_natCast_nonneg _) Rat.natCast_nonneg
  rw [whole, ← Rat.abs_of_nonneg nonneg]
  obtain ⟨size, rfl | rfl⟩ := Int.eq_nat_or_neg bias <;> simp [Rat.intCast_natCast, Rat.mul_neg]

end ScaledGrid

end Minimaxcal
