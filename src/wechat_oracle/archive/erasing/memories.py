"""Taking facts out of every version of a group's memory."""

from wechat_oracle.archive.database import Database, as_json
from wechat_oracle.archive.erasing.plan import LISTED, Plan
from wechat_oracle.chat.facts import Fact, facts_in, telling_of, text_of


def erase_memories(db: Database, plan: Plan) -> None:
    """A fact goes with its sources. Beyond that this goes by the member's names, or by when it was first written."""
    group, request = plan.group.key, plan.request
    db.run(f"UPDATE memory_versions SET turn_id = NULL WHERE turn_id IN {LISTED}", as_json(plan.turns))
    erased = plan.gone | plan.trims.keys()
    too_old: set[Fact] = set()
    # One version at a time, as there may be thousands of large ones.
    for version_id, written_at in db.rows(
        "SELECT version_id, written_at FROM memory_versions WHERE group_key = ? ORDER BY written_at", group
    ):
        facts = facts_in(db.value("SELECT text FROM memory_versions WHERE version_id = ?", version_id))
        if request.member is None and written_at < request.before:
            too_old.update(fact for fact in facts if fact.words and not fact.is_heading and not fact.sources)
            db.run("DELETE FROM memory_versions WHERE version_id = ?", version_id)
            continue
        verdicts = telling_of(facts, erased, plan.called)
        kept = [fact for fact, tells in zip(facts, verdicts, strict=True) if not tells and fact not in too_old]
        if kept != facts:
            db.run("UPDATE memory_versions SET text = ? WHERE version_id = ?", text_of(kept), version_id)
