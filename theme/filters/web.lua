-- The HTML back end. theme/web/book.scss styles its classes.
local web = {}

local site = quarto.project.offset

local function raw(html)
  return pandoc.RawBlock("html", html)
end

local function escape(text)
  local entities = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }
  return (text:gsub('[&<>"]', entities))
end

local function element(open, blocks, close)
  return pandoc.Blocks({ raw(open) }) .. pandoc.Blocks(blocks) .. { raw(close) }
end

local function fold(class, summary, blocks)
  local open = ('<details class="book-%s"><summary>%s</summary>'):format(class, summary)
  return element(open, blocks, "</details>")
end

-- Raw tags, because Quarto would number a div with a label like thm-x a second time.
function web.block(style, options, blocks)
  local id = options.id and (' id="%s"'):format(options.id) or ""
  local scrolls = style == "tabular" and ' tabindex="0"' or ""
  return element(('<div class="book-%s"%s%s>'):format(style, id, scrolls), blocks, "</div>")
end

function web.span(style, inlines, id)
  return pandoc.Span(inlines, { id = id, class = "book-" .. style })
end

local function address(label, page)
  return "/" .. page .. "#" .. label
end

function web.link(label, entry, inlines)
  local target = entry.kind == "page" and "/" .. entry.page or address(label, entry.page)
  return pandoc.Inlines(pandoc.Link(inlines, target, "", { class = "quarto-xref" }))
end

function web.locator(label, page, inlines)
  return pandoc.Link(inlines, address(label, page))
end

function web.result_name(label, name)
  local link = '<a class="book-head" href="%s/result/%s.html" title="Permanent link: %s">%s</a>'
  return pandoc.RawInline("html", link:format(site, label, label, name))
end

function web.difficulty(level)
  local dots = '<span class="book-difficulty" role="img" aria-label="%s" title="%s">%s</span>'
  local words = ("Difficulty %d of 3"):format(level)
  local marks = ('<i class="filled"></i>'):rep(level) .. ("<i></i>"):rep(3 - level)
  return pandoc.RawInline("html", dots:format(words, words, marks))
end

local function mark(symbol)
  local class = symbol == "∎" and "proved" or "ended"
  return ('<span class="book-mark %s" aria-hidden="true"></span>'):format(class)
end

function web.mark(symbol)
  return pandoc.RawInline("html", mark(symbol))
end

function web.evidence(_, inlines)
  return web.block("evidence", {}, { pandoc.Para(inlines) })
end

function web.hint(blocks)
  return fold("hint", "Hint", blocks)
end

function web.solution(_, _, blocks)
  return fold("solution", "Solution", blocks)
end

function web.check(cell, _, code)
  return fold("check", escape(cell.summary), { code })
end

function web.summary_row(name, formula, reference)
  return web.block("row", {}, {
    pandoc.Plain({ web.span("name", name), web.span("formula", { formula }), web.span("number", { reference }) }),
  })
end

function web.figure(label, alt, caption)
  local open = '<figure class="book-figure" id="%s"><img src="%s/figures/%s.svg" alt="%s"><figcaption>'
  local body = { pandoc.Plain(caption) }
  return element(open:format(label, site, label, escape(alt)), body, "</figcaption></figure>")
end

-- MathJax reads TeX as it is.
function web.convert(tex)
  return tex
end

function web.math(tex)
  return pandoc.Span(pandoc.Str("\\(" .. tex .. "\\)"), { class = "math inline" })
end

local function tagged(blocks, options)
  local number = options.number and '<span class="book-number">(' .. options.number .. ")</span>"
  local tag = (number or "") .. (options.mark and mark(options.mark) or "")
  return web.block("display", options, element('<div class="book-formula">', blocks, "</div>" .. tag))
end

function web.display(statements, options)
  local blocks = statements:map(function(tex)
    return raw("<div>\\(\\displaystyle " .. escape(tex) .. "\\)</div>")
  end)
  return tagged(web.block("statements", {}, blocks), options)
end

function web.chain(rows, options)
  local function side(tex)
    return tex:find("%S") and "\\(\\displaystyle " .. escape(tex) .. "\\)" or ""
  end
  local blocks = pandoc.Blocks({})
  for _, row in ipairs(rows) do
    local opening = '<div class="book-left">%s</div><div class="book-step">%s'
    local reason = pandoc.Plain({ web.span("reason", row.reason) })
    blocks:extend(element(opening:format(side(row.left), side(row.right)), { reason }, "</div>"))
  end
  return tagged(web.block("chain", {}, blocks), options)
end

-- A browser may otherwise break the line between a formula and its comma.
function web.keep_punctuation(inlines)
  for i = #inlines - 1, 1, -1 do
    local this, following = inlines[i], inlines[i + 1]
    if this.t == "Span" and following.t == "Str" and this.classes:includes("math") then
      inlines[i] = web.span("unbroken", { this, inlines:remove(i + 1) })
    end
  end
  return inlines
end

function web.gather(blocks)
  return blocks
end

function web.hand_over(blocks)
  local head = [[
<link rel="stylesheet" href="SITE/assets/fonts.css">
<script src="SITE/assets/book.js"></script>
<script defer src="SITE/assets/mathjax/tex-chtml-full.js"></script>]]
  quarto.doc.include_text("in-header", (head:gsub("SITE", site)))
  return blocks
end

return web
