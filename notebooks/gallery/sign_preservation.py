r"""Sign preservation with reuse: the game behind the best known rate for calibration

Question
--------
In each of $t$ turns a pointer stops, or picks one of $n$ cells in a row that is empty. A labeller erases the
minus signs to its left and the plus signs to its right, and writes a sign in it. How many signs can the
pointer keep on the board?

Published
---------
The game is that of Dagan, Daskalakis, Fishelson, Golowich, Kleinberg and Okoroafor, *Breaking the $T^{2/3}$
Barrier for Sequential Calibration* (arXiv 2406.13668). The values for $n = 7$ are Tave La Rocque's, from
`data/tables_v1.md` in the repository tavelarocque/spr-calibration-code: 1, 2, 3, 3, 3, 3, and 4 from $t = 7$
to 14.

Output
------
    n = 7, t = 2: ours 2, published 2
    n = 7, t = 6: ours 3, published 3
    n = 7, t = 7: ours 4, published 4
"""

import minimaxcal as mc

HORIZONS = (2, 6, 7)
PUBLISHED = dict(enumerate([1, 2, 3, 3, 3, 3, *[4] * 8], 1))


def signs(cells, turns):
    # The state has a bit for each plus and each minus, and the cell that is picked. A turn is two rounds.
    every = [1 << cell for cell in range(cells)]

    def moves(state):
        plus, minus, picked = state
        if picked is None:
            return ["wait"], ["stop", *(cell for cell in every if not cell & (plus | minus))]
        return None if picked == "stop" else ("+-", ["wait"])

    def advance(state, sign, cell):
        plus, minus, picked = state
        if picked is None:
            return plus, minus, cell
        plus, minus = plus & (picked - 1), minus & -picked
        return (plus | picked, minus, None) if sign == "+" else (plus, minus | picked, None)

    return mc.MarkovGame(
        (0, 0, None), 2 * turns, moves=moves, advance=advance, final=lambda s: (s[0] | s[1]).bit_count()
    )


for t in HORIZONS:
    ours = round(mc.solve(signs(7, t)).value)
    print(f"n = 7, t = {t}: ours {ours}, published {PUBLISHED.get(t)}")
    if t in PUBLISHED:
        assert ours == PUBLISHED[t]
