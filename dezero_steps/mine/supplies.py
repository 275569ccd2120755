"""Supplied code: what a step gives to the learner."""

from ..catalog import Step
from ..reading.source import Block
from . import shares


def supplied(step: Step) -> list[Block]:
    """The blocks of the snapshot that the step supplies, new or changed.

    The imports and docstring of a file count if all of its definitions are supplied.
    """
    keys = shares.supplied_keys(step)

    def is_given(block: Block) -> bool:
        if block.is_named:
            return shares.is_among(block, keys)
        definitions = [b for b in shares.blocks_in(step, block.file) if b.is_named]
        return bool(definitions) and all(map(is_given, definitions))

    return [pair.block for pair in shares.changed(step) if is_given(pair.block)]
