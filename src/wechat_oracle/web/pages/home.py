from starlette.responses import Response

from wechat_oracle.web.visit import Visit


def groups(visit: Visit) -> Response:
    return visit.page("home")
