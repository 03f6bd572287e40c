import Lookup

/-! The checking function. Backward induction over a certificate's states finds the best response to each player's
strategy, in whole numbers that are rounded outward. -/

namespace Minimaxcal

/-- How both sides play in one state, in weights: one for each forecast, and one for each outcome. -/
structure Weights where
  forecasts : List Nat
  dry : Nat
  wet : Nat

abbrev Round := StateTree Weights

/-- The round with these rows, in the order of their states. -/
def Round.of (rows : List (State × Weights)) : Round := .balanced (rows.length.log2 + 1) rows

/-- A probability is a weight over `whole`. The first round comes first. -/
structure Certificate extends ScaledGrid where
  whole : Nat
  rounds : List Round

/-- What is still to be paid: at least `low` against the listed adversary, and at most `high` by the listed
forecaster. Both count units of `1 / (precision * scale)`. -/
structure Bounds where
  low : Nat := 0
  high : Nat := 0

def precision : Nat := 2 ^ 80

/-- The least `f i` over `i ≤ last`. -/
def least (last : Nat) (f : Nat → Nat) : Nat :=
  match last with
  | 0 => f 0
  | last + 1 => min (least last f) (f (last + 1))

/-- Whether the first of these rounds has a row for the state. After the last round, none is needed. -/
def lists (rounds : List Round) (state : State) : Bool :=
  match rounds with
  | [] => true
  | round :: _ => (round.find state).isSome

namespace Certificate

variable (c : Certificate)

/-- Each side's weights are a probability vector. -/
abbrev AreMixes (weights : Weights) : Prop :=
  natSum c.size (weights.forecasts.getD · 0) = c.whole ∧ weights.dry + weights.wet = c.whole

/-- Every row holds two mixes, and every move from it leads to a row of the next round. -/
def isComplete : List Round → Bool
  | [] => true
  | round :: later =>
    let left := later.length
    isComplete later && round.all fun state weights => c.AreMixes weights &&
      (List.range c.size).all fun x => [false, true].all fun rain => lists later (c.next left state x rain)

/-- The bounds once both moves are known, from the next round's table. Past the end that is empty, and gives 0. -/
def afterMoves (left : Nat) (table : StateTree Bounds) (state : State) (x : Nat) (rain : Bool) : Bounds :=
  let payment := precision * c.payment left state x rain
  let later := (table.find (c.next left state x rain)).getD {}
  { low := payment + later.low, high := payment + later.high }

/-- The bounds before the moves: the best forecast against the coin, and the best outcome against the mix. -/
def backup (after : Nat → Bool → Bounds) (weights : Weights) : Bounds :=
  let dry := (List.range c.size).map (after · false)
  let wet := (List.range c.size).map (after · true)
  let againstCoin x := weights.dry * (dry.getD x {}).low + weights.wet * (wet.getD x {}).low
  let againstMix (column : List Bounds) := natSum c.size fun x => weights.forecasts.getD x 0 * (column.getD x {}).high
  { low := least (c.size - 1) againstCoin / c.whole
    high := (max (againstMix dry) (againstMix wet) + (c.whole - 1)) / c.whole }

/-- The bounds in each state of the first of these rounds. -/
def table : List Round → StateTree Bounds
  | [] => .empty
  | round :: later =>
    let after := c.afterMoves later.length (table later)
    round.map fun state => c.backup (after state)

/-- The total error for which 1 stands in `Bounds`. -/
def unit : Rat := (c.scale : Rat)⁻¹ * (precision : Rat)⁻¹

/-- Whether the certificate is about this game, and its strategies prove these bounds on the mean ECE. -/
def proves (grid : List Rat) (horizon : Nat) (lower upper : Rat) : Bool :=
  let start := c.state horizon []
  let bounds := ((c.table c.rounds).find start).getD {}
  c.grid = grid && c.rounds.length = horizon && c.Valid && 0 < c.whole && c.isComplete c.rounds &&
    lists c.rounds start && horizon * lower ≤ c.unit * bounds.low && c.unit * bounds.high ≤ horizon * upper

end Certificate

end Minimaxcal
