import Merging

/-! A search tree of states. No proof needs it to be in order: a tree that is not would only fail to find a state. -/

namespace Minimaxcal

inductive StateTree (α : Type) where
  | empty
  | node (before : StateTree α) (state : State) (entry : α) (after : StateTree α)

namespace StateTree

variable {α β : Type}

/-- A balanced tree of sorted entries, which needs `entries.length < 2 ^ depth`. -/
def balanced (depth : Nat) (entries : List (State × α)) : StateTree α :=
  match depth, entries.drop (entries.length / 2) with
  | depth + 1, (state, entry) :: after =>
    node (balanced depth (entries.take (entries.length / 2))) state entry (balanced depth after)
  | _, _ => empty

def find (wanted : State) : StateTree α → Option α
  | empty => none
  | node before state entry after =>
    match compare wanted state with
    | .lt => before.find wanted
    | .eq => some entry
    | .gt => after.find wanted

def map (f : State → α → β) : StateTree α → StateTree β
  | empty => empty
  | node before state entry after => node (before.map f) state (f state entry) (after.map f)

def all (test : State → α → Bool) : StateTree α → Bool
  | empty => true
  | node before state entry after => before.all test && test state entry && after.all test

theorem find_map (f : State → α → β) (wanted : State) (tree : StateTree α) :
    (tree.map f).find wanted = (tree.find wanted).map (f wanted) := by
  induction tree with
  | empty => rfl
  | node => simp only [map, find]; split <;> simp_all

theorem test_of_find {test : State → α → Bool} {wanted : State} {entry : α} {tree : StateTree α}
    (passed : tree.all test) (found : tree.find wanted = some entry) : test wanted entry := by
  induction tree with
  | empty => contradiction
  | node => simp only [find] at found; split at found <;> simp_all [all]

end StateTree

end Minimaxcal
