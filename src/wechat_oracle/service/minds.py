"""Memory and personas, built from the settings."""

from wechat_oracle.agent.memory.documents import Documents
from wechat_oracle.agent.memory.mind import Mind
from wechat_oracle.archive.archive import Archive
from wechat_oracle.service.backups import personas_folder
from wechat_oracle.service.settings import Settings


def build_mind(settings: Settings, archive: Archive) -> Mind:
    documents = Documents(archive, settings.agent_memory_max_chars)
    return Mind(documents, personas_folder(settings), settings.llm_write_max_tokens)
