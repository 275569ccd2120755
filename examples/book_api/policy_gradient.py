"""Learn to walk along a corridor by REINFORCE, with a learned baseline.

    dezero-steps run examples/book_api/policy_gradient.py --step 60

The walker starts in cell 0, and each move goes left or right. Reaching the end earns 1.
"""

import dezero
import dezero.functions as F
import numpy as np
from dezero import Model, Variable, optimizers
from dezero.models import MLP

CELLS, MOVES, DISCOUNT = 4, 12, 0.8
LEFT, RIGHT = 0, 1
STATES = np.eye(CELLS, dtype=np.float32)  # row i stands for cell i


def walk(policy: Model) -> tuple[list[tuple[int, Variable]], float]:
    """Play once. Return each cell visited with the chance of the move made, and the reward."""
    cell = 0
    visits: list[tuple[int, Variable]] = []
    while cell < CELLS and len(visits) < MOVES:
        chances = F.softmax(policy(STATES[[cell]]))[0]
        move = RIGHT if np.random.rand() < chances.data[RIGHT] else LEFT
        visits.append((cell, chances[move]))
        cell = cell + 1 if move == RIGHT else max(cell - 1, 0)
    return visits, float(cell == CELLS)


def least_chance_of_right(policy: Model) -> float:
    with dezero.no_grad():
        return float(F.min(F.softmax(policy(STATES))[:, RIGHT]).data)


def main() -> None:
    np.random.seed(0)
    policy, baseline = MLP((16, 2), activation=F.tanh), MLP((1,))
    trainers = [optimizers.Adam(0.02).setup(model) for model in (policy, baseline)]
    print(f"least chance of going right, before: {least_chance_of_right(policy):.3f}")

    for _ in range(200):
        visits, earned = walk(policy)
        loss: Variable = 0
        for cell, chance in reversed(visits):
            expected = baseline(STATES[[cell]])  # shaped (1, 1), against a target of (1,)
            surprise = earned - float(expected.data[0, 0])  # a number, so no gradient flows here
            loss += F.mean_squared_error(expected, np.array([earned])) - F.log(chance) * surprise
            earned *= DISCOUNT
        policy.cleargrads()
        baseline.cleargrads()
        loss.backward()
        for trainer in trainers:
            trainer.update()

    print(f"least chance of going right, after: {least_chance_of_right(policy):.3f}")
    print(f"expected reward at the start: {baseline(STATES[[0]]).data[0, 0]:.3f}")


if __name__ == "__main__":
    main()
