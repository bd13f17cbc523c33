"""The templates, and the words and filters that they share."""

import shlex
from collections.abc import Mapping
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from wechat_oracle.chat.kinds import KINDS
from wechat_oracle.chat.message import Author, Visibility
from wechat_oracle.chat.wording import Wording, one_line, shorten
from wechat_oracle.web import markup
from wechat_oracle.web.formats import is_video
from wechat_oracle.web.phrases import day_name, term, weekday_names


def render(template: str, wording: Wording, context: Mapping[str, object]) -> str:
    return _environment(wording).get_template(f"{template}.html").render(context)


@cache
def _environment(wording: Wording) -> Environment:
    environment = Environment(
        loader=PackageLoader("wechat_oracle.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        t=wording.pick,
        wording=wording,
        Author=Author,
        Visibility=Visibility,
        weekdays=weekday_names(wording),
    )
    environment.filters.update(
        rich=markup.rich,
        marked=markup.marked,
        initials=markup.initials,
        addresses=markup.addresses,
        site=markup.site,
        argument=shlex.quote,
        one_line=one_line,
        shorten=shorten,
        number="{:,}".format,
        moment=wording.moment,
        minute=wording.minute,
        day=partial(day_name, wording),
        label=lambda kind: wording.pick(KINDS[kind].chinese, KINDS[kind].english.capitalize()),
        term=partial(term, wording),
        snippet=partial(markup.snippet, wording),
    )
    environment.tests.update(video=is_video)
    return environment
