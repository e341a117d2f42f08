"""Makes LangGraph databases for the benchmark, and times LangGraph's own way to read one.

Usage: checkpoints.py steps|threads DATABASE COUNT, or checkpoints.py history DATABASE
"""

import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph


class Chat(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    turns_left: int


def speak(state: Chat) -> Chat:
    turn = state["turns_left"]
    message = AIMessage(f"I have read the board, and {turn} turns are left.", id=f"message-{turn}")
    return {"messages": [message], "turns_left": turn - 1}


def route(state: Chat) -> str:
    return "speak" if state["turns_left"] else END


def build(connection: sqlite3.Connection) -> CompiledStateGraph[Chat, None, Chat, Chat]:
    builder = StateGraph(Chat)
    builder.add_node(speak).add_edge(START, "speak").add_conditional_edges("speak", route)
    return builder.compile(checkpointer=SqliteSaver(connection))


def thread(number: int) -> RunnableConfig:
    return {"configurable": {"thread_id": f"thread-{number}"}, "recursion_limit": 1_000_000}


def make(database: Path, threads: int, steps: int) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    with closing(sqlite3.connect(database, check_same_thread=False)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        graph = build(connection)
        start: Chat = {"turns_left": steps}
        for number in range(threads):
            graph.invoke(start, thread(number), durability="sync")


def time_history(database: Path) -> None:
    with closing(sqlite3.connect(database, check_same_thread=False)) as connection:
        graph = build(connection)
        started = time.perf_counter()
        history = list(graph.get_state_history(thread(0)))
        seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "messages": [message.content for message in history[0].values["messages"]]}))


def main() -> None:
    match sys.argv[1:]:
        case ["steps", database, count]:
            make(Path(database), threads=1, steps=int(count))
        case ["threads", database, count]:
            make(Path(database), threads=int(count), steps=1)
        case ["history", database]:
            time_history(Path(database))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
