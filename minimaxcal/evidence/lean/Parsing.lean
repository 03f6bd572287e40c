import Soundness

/-! A long certificate is written as text, which Lean reads far faster than terms. No proof is about this reader:
whatever it makes of the text still has to pass the check. -/

namespace Minimaxcal

/-- A row is `state | forecaster's weights | adversary's weights`, each a list of integers with spaces between. -/
def parseRow (line : String) : Option (State × Weights) :=
  match (line.splitOn " | ").map fun part => (part.splitOn " ").filterMap String.toInt? with
  | [state, forecasts, [dry, wet]] => some (state, ⟨forecasts.map Int.toNat, dry.toNat, wet.toNat⟩)
  | _ => none

/-- Each row has a line, and an empty line comes between rounds. -/
def parseRounds (text : String) : List Round :=
  (text.splitOn "\n\n").map fun round => Round.of ((round.splitOn "\n").filterMap parseRow)

end Minimaxcal
