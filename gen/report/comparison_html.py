"""Formats a comparison as one page that needs no other file, with a matrix that can be filtered by app."""

import base64
import hashlib

import jinja2
from markupsafe import Markup

from gen.model.fleet_results import Comparison
from gen.report.comparison_table import doubt_lines, headline, remarks, tables
from gen.words import printable

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --odd: #f5b80055; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 1.5rem; }
h1 { font-size: 1.3rem; }
h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem; }
label { margin-right: 1.5rem; }
table { border-collapse: collapse; }
th, td { border: 1px solid var(--line); padding: .25rem .6rem; text-align: left; vertical-align: top; }
thead th { position: sticky; top: 0; background: Canvas; }
td { min-width: 4rem; max-width: 32rem; overflow-wrap: anywhere; }
.value, .field { font: 13px/1.6 ui-monospace, monospace; white-space: pre-wrap; }
.odd { background: var(--odd); font-weight: bold; }
"""
_SCRIPT = """
const app = document.getElementById("app"), odd = document.getElementById("odd");
function filter() {
  for (const row of document.querySelectorAll("tbody tr")) {
    const isOtherApp = app.value !== "" && row.dataset.app !== app.value;
    row.hidden = isOtherApp || (odd.checked && !row.querySelector(".odd"));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("tbody tr:not([hidden])");
  }
  document.getElementById("nothing").hidden = !!document.querySelector("section:not([hidden])");
}
app.onchange = odd.onchange = filter;
filter();
"""
_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{{ policy }}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ envs | join(", ") }}</title>
<style>{{ style }}</style>
</head>
<body>
<h1>{{ headline }}</h1>
<p>
<label>App <select id="app"><option value="">All</option>
{% for app in apps %}<option value="{{ app }}">{{ app }}</option>{% endfor %}
</select></label>
<label{% if envs | length < 3 %} hidden{% endif %}><input type="checkbox" id="odd"> Only rows with an odd one</label>
</p>
{% for table in tables %}
<section>
<h2>{{ table.title }}</h2>
<table>
<thead><tr><th>App</th><th>Object</th><th>Field</th>{% for env in envs %}<th>{{ env }}</th>{% endfor %}</tr></thead>
<tbody>
{% for line in table.lines -%}
<tr data-app="{{ line.app }}"><td>{{ line.app }}</td><td>{{ line.subject | shown }}</td>
<td class="field">{{ line.field | shown }}</td>
{%- for env, cell in line.cells.items() %}
<td class="value{% if env == line.odd %} odd" title="All the others agree{% endif %}">{{ cell | shown }}</td>
{%- endfor %}</tr>
{% endfor -%}
</tbody>
</table>
</section>
{% endfor %}
<p id="nothing" hidden>No difference here.</p>
{% for remark in remarks %}<p>{{ remark | shown }}</p>
{% endfor -%}
<script>{{ script }}</script>
</body>
</html>
"""


def as_html(comparison: Comparison, *, with_folded: bool = False) -> str:
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    jinja.filters["shown"] = lambda text: "\n".join(map(printable, text.split("\n")))
    return jinja.from_string(_PAGE).render(
        # The page may run its own script and nothing else, and may load nothing.
        policy=f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}",
        style=Markup(_STYLE),
        script=Markup(_SCRIPT),
        headline=headline(comparison),
        envs=comparison.envs,
        apps=list(dict.fromkeys(name for name, _ in comparison.apps)),
        tables=tables(comparison, with_folded=with_folded),
        remarks=[*remarks(comparison, with_folded=with_folded), *doubt_lines(comparison.doubts)],
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
