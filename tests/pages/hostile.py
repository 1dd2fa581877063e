"""What a student might put in a notebook to reach a reader's browser. Any of it sets `window.ran`.

Addresses are relative or under `.invalid`, and the browser tests let no request out.
"""

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><script>window.ran=1</script></svg>'  # noqa: E501
MARKUP = [
    "<script>window.ran=1</script>",
    '<img src="x" onerror="window.ran=1">',
    SVG,
    "[link](javascript:window.ran=1)",
    '<a href=" JaVaScript:window.ran=1">link</a>',
    '<a href="data:text/html,<script>window.ran=1</script>">link</a>',
    '<a href="/formgrader/api/status">link</a>',
    "![](https://pictures.invalid/seen.png)",
    '<img srcset="https://pictures.invalid/seen.png 1x">',
    '<iframe srcdoc="<script>parent.ran=1</script>"></iframe>',
    '<object data="page.html"></object>',
    "<style>@import 'https://styles.invalid/a.css'; body { display: none }</style>",
    '<table><td style="position: fixed; background: url(https://pictures.invalid/a)">x</table>',
    '<meta http-equiv="refresh" content="0; url=page.html"><base href="https://base.invalid/">',
    '</div></section><div class="nbgrader_cell"><input class="score" id="why" value="9">',
    r"$\href{javascript:window.ran=1}{x}$",
    r"$\text{</math><img src=x onerror=window.ran=1>}$",
    r'$\style{position:fixed}{x} \class{score}{y} \color{red" onclick="window.ran=1}{z}$',
    '<a title="$x$" href="https://$x$.invalid">link</a>',
    '<math><mtext><table><mglyph><style><!--</style><img title="--><img src=x onerror=ran=1>">',
]
