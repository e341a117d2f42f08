"""One task done three ways. Appends to task-messages.jsonl, task-fields.jsonl and task-pool.jsonl."""

from boardwatch_recorder import Recorder

TASK = "Plan a class trip for 24"


def messages() -> None:
    log = Recorder("task-messages.jsonl", clock=None)
    log.message(
        "planner", "venues", TASK, note="One task, three ways. First, messages: the planner asks each agent in turn."
    )
    log.message(
        "venues",
        "planner",
        "Science museum, 6 euros each; shut on Mondays",
        note="Only the planner gets this answer. The board stays empty.",
    )
    log.message(
        "planner",
        "travel",
        "Get 24 people to the science museum",
        note="The planner must pass on all that matters. It leaves out the Mondays.",
    )
    log.message(
        "travel",
        "planner",
        "Bus on Monday, 96 euros",
        note="travel knows only what it was told, and picks the cheapest day.",
    )
    log.message(
        "planner",
        "travel",
        "It is shut on Mondays. Another day?",
        note="Each missing fact costs another round of messages.",
    )
    log.message(
        "travel",
        "planner",
        "Bus on Tuesday, 120 euros",
        note="Done, and nothing could be overwritten. But the plan is in no one place.",
    )


def fields() -> None:
    log = Recorder("task-fields.jsonl", clock=None)
    owners = {"task": "planner", "venue": "venues", "shut_on": "venues", "bus": "travel", "total_euros": "budget"}
    log.declare({field: {"owner": owner} for field, owner in owners.items()})
    log.write("planner", "task", TASK, note="The same task with fixed fields. The empty ones show what is left to do.")
    log.write(
        "venues",
        "venue",
        {"name": "Science museum", "euros_each": 6},
        note="Each field has one owner, so no two agents can collide.",
    )
    log.write(
        "venues", "shut_on", "Monday", note="This fact has a place only because the board's designer thought of it."
    )
    log.read("travel", note="travel reads the whole board. Nobody has to pass anything on.")
    log.write(
        "travel", "bus", {"day": "Tuesday", "euros": 120}, note="It saw shut_on, and picks the right day at once."
    )
    log.write(
        "budget",
        "total_euros",
        24 * 6 + 120,
        note="The plan is in one place and easy to check. A new kind of fact needs a new field.",
    )


def pool() -> None:
    log = Recorder("task-pool.jsonl", clock=None)
    log.declare({"pool": {"reducer": "append"}})
    for writer, item, note in [
        ("planner", f"[task] {TASK}", "The same task with one list that every agent appends to."),
        ("venues", "[fact] Science museum, 6 euros each", "Tags take the place of field names."),
        ("travel", "[plan] Bus on Monday, 96 euros", "Agents add what they have, in any order."),
        (
            "venues",
            "[doubt] The museum is shut on Mondays",
            "Anything fits, even an objection that nobody planned for.",
        ),
        ("travel", "[plan] Bus on Tuesday, 120 euros", "Nothing is overwritten, so the pool now holds two plans."),
        (
            "budget",
            "[answer] Tuesday, 264 euros in all",
            "Nothing was lost. But each reader must work out which items still hold.",
        ),
    ]:
        log.write(writer, "pool", [item], note=note)


if __name__ == "__main__":
    messages()
    fields()
    pool()
