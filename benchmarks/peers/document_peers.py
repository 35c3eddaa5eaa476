"""The set-ups of the peers on documents. They run in the peers' environment. README.md gives the reasons."""

import re
from collections.abc import Callable
from pathlib import Path

ENCODERS = EMBEDDER, RERANKER, READER = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "deepset/tinyroberta-squad2",
)

_DOCUMENTS, _INDEX = Path("../../documents"), Path("index")
_SAMPLING = {"temperature": 0, "max_tokens": 80}


def _texts() -> dict[str, str]:
    return {file.stem: file.read_text(encoding="utf-8") for file in sorted(_DOCUMENTS.iterdir())}


def llamaindex(url: str) -> Callable[[str], dict]:
    from llama_index import core
    from llama_index.core.postprocessor import SentenceTransformerRerank
    from llama_index.core.prompts.default_prompts import DEFAULT_TEXT_QA_PROMPT_TMPL
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding
    from llama_index.llms.openai_like import OpenAILike

    core.Settings.llm = OpenAILike(
        model="local", api_base=f"{url}/v1", api_key="none", is_chat_model=True, timeout=600, **_SAMPLING
    )
    core.Settings.embed_model = HuggingFaceEmbedding(EMBEDDER, cache_folder=_hub_cache())
    core.Settings.chunk_size, core.Settings.chunk_overlap = 200, 20
    if not _INDEX.exists():
        documents = [core.Document(text=text, metadata={"title": title}) for title, text in _texts().items()]
        core.VectorStoreIndex.from_documents(documents).storage_context.persist(_INDEX)
    style = "Answer in one short sentence. If the context does not give the answer, say so."
    engine = core.load_index_from_storage(
        core.StorageContext.from_defaults(persist_dir=_INDEX)
    ).as_query_engine(
        similarity_top_k=10,
        node_postprocessors=[SentenceTransformerRerank(model=RERANKER, top_n=3)],
        text_qa_template=core.PromptTemplate(
            DEFAULT_TEXT_QA_PROMPT_TMPL.replace("\nQuery:", f" {style}\nQuery:")
        ),
    )
    return lambda question: {"answer": str(engine.query(question))}


def _hub_cache() -> str:
    from huggingface_hub import constants

    return constants.HF_HUB_CACHE


def haystack(url: str) -> Callable[[str], dict]:
    from haystack import Document, Pipeline
    from haystack.components.preprocessors import DocumentSplitter
    from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.embedders import sentence_transformers as embedders
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    if not _INDEX.exists():
        documents = [Document(content=text, meta={"title": title}) for title, text in _texts().items()]
        parts = DocumentSplitter(split_length=150, split_overlap=20).run(documents)["documents"]
        embedder = embedders.SentenceTransformersDocumentEmbedder(
            model=EMBEDDER, meta_fields_to_embed=["title"]
        )
        store = InMemoryDocumentStore()
        store.write_documents(embedder.run(parts)["documents"])
        store.save_to_disk(str(_INDEX))
    store, pipeline = InMemoryDocumentStore.load_from_disk(str(_INDEX)), Pipeline()
    pipeline.add_component("embedder", embedders.SentenceTransformersTextEmbedder(model=EMBEDDER))
    pipeline.add_component("retriever", InMemoryEmbeddingRetriever(document_store=store, top_k=3))
    pipeline.add_component("reader", TransformersExtractiveReader(model=READER, top_k=1, no_answer=True))
    pipeline.connect("embedder.embedding", "retriever.query_embedding")
    pipeline.connect("retriever.documents", "reader.documents")

    def answer(question: str) -> dict:
        found = pipeline.run({"embedder": {"text": question}, "reader": {"query": question}})
        best = max(found["reader"]["answers"], key=lambda each: each.score)
        if best.data is None:
            return {"answer": None}
        text, span, ends = best.document.content, best.document_offset, r"(?<=[.!?]) |\n"
        before, after = re.split(ends, text[: span.start])[-1], re.split(ends, text[span.end :])[0]
        return {"answer": best.data, "sentence": before + best.data + after, "score": round(best.score, 3)}

    return answer


def langchain(url: str) -> Callable[[str], dict]:
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelCallLimitMiddleware
    from langchain.tools import tool
    from langchain_core.vectorstores import InMemoryVectorStore
    from langchain_huggingface import HuggingFaceEmbeddings
    from langchain_openai import ChatOpenAI
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    embeddings = HuggingFaceEmbeddings(model_name=EMBEDDER)
    if not _INDEX.exists():
        texts, splitter = _texts(), RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=200)
        parts = splitter.create_documents(list(texts.values()), [{"title": title} for title in texts])
        for part in parts:
            text = part.page_content.removeprefix(heading := f"# {part.metadata['title']}")
            part.page_content = f"{heading}\n{text.strip()}"
        parts = [part for part in parts if not part.page_content.endswith("\n")]
        InMemoryVectorStore.from_documents(parts, embeddings).dump(str(_INDEX))
    store = InMemoryVectorStore.load(str(_INDEX), embeddings)

    @tool
    def search(query: str) -> str:
        """Search the documents and tables for text that answers a question."""
        return "\n\n".join(each.page_content for each in store.similarity_search(query, k=2))

    agent = create_agent(
        ChatOpenAI(model="local", base_url=f"{url}/v1", api_key="none", timeout=600, **_SAMPLING),
        [search],
        system_prompt="Always call the search tool first, with the user's whole question. "
        "Then answer in one short sentence. If the results do not give the answer, say so.",
        middleware=[ModelCallLimitMiddleware(run_limit=4, exit_behavior="error")],
    )
    return lambda question: {"answer": agent.invoke({"messages": [("user", question)]})["messages"][-1].text}


PEERS = {"llamaindex": llamaindex, "haystack": haystack, "langchain": langchain}
