"""A LangGraph graph in which two parallel nodes race. Replaces langgraph.sqlite in the current folder.

Needs langgraph and langgraph-checkpoint-sqlite, and no model.
"""

import operator
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph, add_messages

DATABASE = Path("langgraph.sqlite")


def keep_newer(_old: int, new: int) -> int:
    """Silences InvalidUpdateError, and with it the only sign that a write is lost."""
    return new


class Trip(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    bookings: Annotated[list[str], operator.add]
    budget: Annotated[int, keep_newer]


def planner(state: Trip) -> Trip:
    return {"budget": 900, "messages": [AIMessage("I will book a flight and a hotel, within 900 euros.")]}


def flights(state: Trip) -> Trip:
    return {"bookings": ["flight to Porto, 420 euros"], "budget": state["budget"] - 420}


def hotels(state: Trip) -> Trip:
    return {"bookings": ["three nights by the river, 285 euros"], "budget": state["budget"] - 285}


def reporter(state: Trip) -> Trip:
    return {"messages": [AIMessage(f"Both are booked, and you have {state['budget']} euros left.")]}


def main() -> None:
    builder = StateGraph(Trip)
    for node in (planner, flights, hotels, reporter):
        builder.add_node(node)
    builder.add_edge(START, "planner").add_edge("planner", "flights").add_edge("planner", "hotels")
    builder.add_edge(["flights", "hotels"], "reporter")

    DATABASE.unlink(missing_ok=True)
    with closing(sqlite3.connect(DATABASE, check_same_thread=False)) as connection:
        graph = builder.compile(checkpointer=SqliteSaver(connection))
        request: Trip = {"messages": [HumanMessage("Plan a long weekend in Porto.")]}
        graph.invoke(request, {"configurable": {"thread_id": "porto"}})


if __name__ == "__main__":
    main()
