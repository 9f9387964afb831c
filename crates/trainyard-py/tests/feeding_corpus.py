"""A corpus in which every frame holds its own number. Spawned workers import it."""

import numpy as np

LENGTHS = [30, 0, 7, 55, 1, 18, 41, 12, 26, 9, 33]
FRAMES = sum(LENGTHS)


def corpus(repeats=1):
    numbers = np.split(
        np.arange(FRAMES * repeats, dtype=np.int32), np.cumsum(LENGTHS * repeats)[:-1]
    )
    return [(np.stack([ids, -ids], 1).astype(np.float32), ids) for ids in numbers]


class Lazy:
    def __init__(self, fail_at=None, error=None, repeats=1):
        self.items, self.fail_at, self.error = corpus(repeats), fail_at, error

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        if index == self.fail_at:
            raise self.error
        return self.items[index]


def numbers(batches):
    """The frames of each batch, once their features are seen to match their targets."""
    found = []
    for batch in batches:
        features, targets = np.asarray(batch[0]), np.asarray(batch[2 if len(batch) == 5 else 1])
        if len(batch) == 5:
            features = features[np.arange(features.shape[1]) < np.asarray(batch[1])[:, None]]
        assert targets.dtype == np.int64 and features[:, 0].tolist() == targets.tolist()
        found.append(targets.tolist())
    return found


def is_whole(batches, repeats=1):
    return sorted(number for batch in batches for number in batch) == list(range(FRAMES * repeats))
