"""A research pool, with its reducer and without. Appends to pool.jsonl and forgotten-reducer.jsonl."""

from boardwatch_recorder import Recorder

QUESTION = "Can tides power the island?"
FACT = "【事实】潮汐可以提前多年预测"
RANGE = "[fact] The strait's tidal range is 6 m"
DOUBT = "[doubt] Slack water gives no power"
IDEA = "[idea] A battery can bridge slack water"


def pool() -> None:
    log = Recorder("pool.jsonl", clock=None)
    log.declare({"question": {}, "pool": {"reducer": "append"}, "answer": {}})
    log.write(
        "planner",
        "question",
        QUESTION,
        superstep=1,
        note="Agents will gather what they learn in one shared list, the pool.",
    )
    log.write(
        "researcher",
        "pool",
        [FACT],
        superstep=2,
        note="A tag gives each item's kind. This one is a fact: tides can be predicted years ahead.",
    )
    log.write(
        "surveyor",
        "pool",
        [RANGE],
        superstep=2,
        note="surveyor ran at the same time. The pool's reducer appends, so both items stay.",
    )
    log.write(
        "critic",
        "pool",
        [DOUBT],
        superstep=3,
        note="An agent returns only its new item. The reducer joins it to the old ones.",
    )
    log.write(
        "engineer",
        "pool",
        [IDEA],
        superstep=4,
        note="engineer answers a doubt that was not addressed to it. Anyone may build on anything.",
    )
    log.write(
        "writer",
        "answer",
        "Yes, with a battery for slack water.",
        superstep=5,
        note="The answer draws on all four items. The price: a pool only ever grows.",
    )


def forgotten_reducer() -> None:
    log = Recorder("forgotten-reducer.jsonl", clock=None)
    log.declare(["question", "pool", "answer"])
    log.write(
        "planner", "question", QUESTION, superstep=1, note="The same research, but nobody gave the pool a reducer."
    )
    log.write(
        "researcher", "pool", [FACT, RANGE], superstep=2, note="Two facts go in. With a single writer, all looks well."
    )
    log.write(
        "critic",
        "pool",
        [DOUBT],
        superstep=3,
        note="critic returns only its new item. With no reducer, that replaces the list: both facts are gone.",
    )
    log.write(
        "writer",
        "answer",
        "No: slack water gives no power.",
        superstep=4,
        note="writer sees one doubt and no facts, and gets it wrong. The cure: give the pool an append reducer.",
    )


if __name__ == "__main__":
    pool()
    forgotten_reducer()
