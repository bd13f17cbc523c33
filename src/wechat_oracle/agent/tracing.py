"""Keeping the trace of every job, whichever runtime ran it."""

import asyncio
import time
from dataclasses import dataclass

from wechat_oracle import journal
from wechat_oracle.agent.runtime import Job, Runtime
from wechat_oracle.archive.archive import Archive
from wechat_oracle.archive.erasing.latest import erased_since
from wechat_oracle.archive.runs import Run, Runs
from wechat_oracle.errors import UserError


@dataclass(frozen=True)
class Traced:
    runtime: Runtime
    archive: Archive

    async def run(self, job: Job) -> str | None:
        began, charged = time.time(), job.tab.charged

        async def record(reply: str | None, error: str = "") -> None:
            seconds, tokens = round(time.time() - began, 3), job.tab.charged - charged
            run = Run(job.turn, job.tab.purpose, began, seconds, tokens, job.trace, reply, error)
            await asyncio.to_thread(self._keep, job, run)
            journal.event("agent_run", turn=job.turn, purpose=run.purpose, seconds=seconds, tokens=tokens, ok=not error)

        try:
            reply = await self.runtime.run(job)
        except Exception as error:
            await record(None, str(error) if isinstance(error, UserError) else type(error).__name__)
            raise
        await record(reply)
        return reply

    def _keep(self, job: Job, run: Run) -> None:
        """A run that a `forget` overtook may repeat what was erased."""
        with self.archive.db.write():
            if not erased_since(self.archive.db, job.tab.opened_at):
                Runs(self.archive.db).add(run)
                journal.write("dispatcher.log", "\n".join(run.described(job.evidence.wording)))
