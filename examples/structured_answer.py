"""Get a validated object, with citations, from documents. Run it from the repository's root."""

from pydantic import BaseModel

from weebill import Agent


class Telescope(BaseModel):
    first_light: int
    maintained_by: str


with Agent(docs="examples/handbook", output_type=Telescope) as agent:
    episode = agent.run("When did the Kestrel telescope see first light, and who maintains it?")

print(repr(episode.output))
for citation in episode.citations:
    print(f"{citation.source}, {citation.location}: {citation.quote}")
