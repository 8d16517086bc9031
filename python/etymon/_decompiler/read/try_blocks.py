"""Gives each ``try``, which has no op of its own, a block with the step TRY."""

from etymon._decompiler.blocks import Block
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import Step
from etymon._decompiler.regions import Region


def add_try_blocks(
    entry: Block, chains: dict[Block, tuple[Region, ...]], handlers: dict[Region, Block]
) -> None:
    """``chains`` has the regions of each block, outermost first."""
    made: dict[Region, Block] = {}

    def before(region: Region, body: Block) -> Block:
        if region not in made:
            assert region.inside
            block = made[region] = Block(body.scope - {region}, body.offset)
            block.statements.append(Step("TRY", [], region))
            block.opens = region, region.inside
            block.lead_to(body, handlers[region])
        if made[region].successors[0] is not body:
            raise Unconfirmed("a try statement has two entries")
        return made[region]

    work, seen = [entry], {entry}
    while work:
        block = work.pop()
        for successor in list(block.successors):
            regions = [region for region in chains.get(successor, ()) if region.kind == "try"]
            first = successor
            for region in reversed(regions):
                if region not in block.scope:
                    first = before(region, first)
            block.redirect(successor, first)
            fresh = [
                to for to in (successor, *map(handlers.__getitem__, regions)) if to not in seen
            ]
            seen.update(fresh)
            work += fresh
