"""Reads a count from each line, asks and answers that many questions, and prints the seconds each."""

import sqlite3
import sys
import time
import uuid
from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class Question(TypedDict):
    answer: str


def ask(state: Question) -> Question:
    return {"answer": interrupt("Which database should the order service use?")}


def main(database: str) -> None:
    connection = sqlite3.connect(database, check_same_thread=False)
    connection.execute("PRAGMA synchronous=FULL")
    builder = StateGraph(Question).add_node("ask", ask).add_edge(START, "ask")
    graph = builder.compile(checkpointer=SqliteSaver(connection))
    for line in sys.stdin:
        count, start = int(line), time.perf_counter()
        for _ in range(count):
            config: RunnableConfig = {"configurable": {"thread_id": uuid.uuid4().hex}}
            graph.invoke({"answer": ""}, config, durability="sync")
            result = graph.invoke(Command(resume="Postgres"), config, durability="sync")
            assert result["answer"] == "Postgres"
        print((time.perf_counter() - start) / count, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
