-- The PDF back end. It calls the functions of theme/print/elements.typ.
local typst = {}

-- Solutions and checks wait here for the back of the book.
local solutions, checks = pandoc.Blocks({}), pandoc.Blocks({})
local checked_claims, last_check = {}, {}

local function quote(text)
  return text and '"' .. text:gsub('[\\"]', "\\%0"):gsub("\n", " ") .. '"' or "none"
end

local function raw(code, ...)
  return pandoc.RawBlock("typst", code:format(...))
end

local function raw_inline(code, ...)
  return pandoc.RawInline("typst", code:format(...))
end

local function call(opening, inlines)
  return pandoc.Span(
    { raw_inline("#%s[", opening) } .. pandoc.Inlines(inlines) .. { raw_inline("];") }
  )
end

local function anchor(id)
  return id and ("#anchor(%s);"):format(quote(id)) or ""
end

function typst.block(style, options, blocks)
  local opening = raw("#%s[%s", style, anchor(options.id))
  return pandoc.Blocks({ opening }) .. pandoc.Blocks(blocks) .. { raw("]") }
end

function typst.span(style, inlines, id)
  return call(style, { raw_inline("%s", anchor(id)) } .. pandoc.Inlines(inlines))
end

function typst.link(label, _, inlines)
  return pandoc.Inlines(call(("link(label(%s))"):format(quote(label)), inlines))
end

function typst.locator(label, _, place)
  local page = raw_inline("#page-of(%s);", quote(label))
  return label:match("^term%-") and page or { call("cue", place), pandoc.Str(",\u{a0}"), page }
end

function typst.result_name(_, name)
  return typst.span("head", name)
end

function typst.difficulty(level)
  return raw_inline("#difficulty(%d);", level)
end

function typst.mark(symbol)
  return raw_inline("#end-mark(%s);", quote(symbol))
end

function typst.evidence(label, inlines)
  inlines:insert(raw_inline("#code-page(%s);", quote("checks-" .. label)))
  return typst.block("evidence", {}, { pandoc.Para(inlines) })
end

function typst.hint(blocks, run_in)
  return typst.block("hint", {}, run_in({ typst.span("cue", "Hint.") }, blocks))
end

function typst.solution(label, number, blocks, run_in)
  local id = "solution-" .. label
  local head = typst.span("head", typst.link(label, nil, "Exercise\u{a0}" .. number))
  local back = raw_inline("#back-to(%s);", quote(label))
  solutions:extend(typst.block("solution", { id = id }, run_in({ head, back }, blocks)))
  return raw("#solution-link(%s)", quote(id))
end

function typst.check(cell, claim, code)
  if cell.page ~= last_check.page then
    checks:insert(raw("#checks-of(%s)", quote(cell.chapter)))
  end
  if claim and cell.claim ~= last_check.claim then
    local id = not checked_claims[cell.claim] and "checks-" .. cell.claim or nil
    checked_claims[cell.claim] = true
    local name = claim.name .. " " .. claim.number
    checks:insert(raw("#checks-for(%s, %s)[%s]", quote(cell.claim), quote(name), anchor(id)))
  elseif not claim and last_check.claim and cell.page == last_check.page then
    checks:insert(raw('#checks-for(none, "In the text")[]'))
  end
  code.text = code.text:gsub("\n\n\n", "\n\n")
  checks:insert(code)
  last_check = cell
  return {}
end

function typst.summary_row(name, formula, reference)
  local between = raw_inline("][")
  local cells = name .. { between, formula, between, reference }
  return { pandoc.Plain({ call("summary-row", cells) }) }
end

function typst.figure(label, alt, caption)
  local opening = raw("#plate(%s, %s)[", quote(label), quote(alt))
  return pandoc.Blocks({ opening, pandoc.Plain(caption), raw("]") })
end

typst.convert = require("typst-math")

function typst.math(code)
  return raw_inline("$%s$", code)
end

local function tag(options)
  return ("%s, %s, %s"):format(quote(options.id), quote(options.number), quote(options.mark))
end

function typst.display(statements, options)
  return raw("#formula(%s, $ %s $)", tag(options), table.concat(statements, " $, $ "))
end

function typst.chain(rows, options)
  local pieces = pandoc.Inlines({ raw_inline("#chain(%s", tag(options)) })
  for _, row in ipairs(rows) do
    pieces:insert(raw_inline(', ($%s$, $#box() %s$, [', row.left, row.right))
    pieces:extend(row.reason .. { raw_inline("])") })
  end
  return pandoc.Plain(pieces .. { raw_inline(")") })
end

local function back_matter(title, style, blocks)
  local heading = raw("#heading(numbering: none)[%s]", title)
  return #blocks > 0 and { heading } .. typst.block(style, {}, blocks) or {}
end

-- Keep a paragraph of up to about three lines on the page of the display that it leads to.
local function bind_to_displays(blocks)
  local result = pandoc.Blocks({})
  for i, block in ipairs(blocks) do
    local following = blocks[i + 1]
    local leads = block.t == "Para" and following and following.t == "Div"
      and following.classes:includes("display")
    if leads and #block.content < 90 then
      local indented = i > 1 and blocks[i - 1].t == "Para"
      result:extend(typst.block(indented and "lead-indented" or "lead", {}, { block }))
    else
      result:insert(block)
    end
  end
  return result
end

-- The gathered solutions and checks go ahead of the first .backmatter chapter.
function typst.gather(blocks)
  local _, position = blocks:find_if(function(block)
    return block.t == "Header" and block.classes:includes("backmatter")
  end)
  local gathered = pandoc.Blocks(back_matter("Solutions", "solutions", solutions))
    .. back_matter("The checks", "listings", checks)
  blocks:insert(position or #blocks + 1, pandoc.Div(gathered, { class = "aside-text" }))
  return blocks:walk({ Blocks = bind_to_displays })
end

local function is_for_quarto(block)
  local found = false
  local function note() found = true end
  pandoc.Blocks({ block }):walk({
    Header = note,
    Cite = note,
    RawBlock = function(code) found = found or code.format ~= "typst" end,
    RawInline = function(code) found = found or code.format ~= "typst" end,
  })
  return found or block.identifier == "refs"
end

-- Write out whatever Quarto has nothing to add to. Its filters walk the whole book many
-- times over, and this spares them most of it.
function typst.hand_over(blocks)
  local result, run = pandoc.Blocks({}), pandoc.Blocks({})
  local function flush()
    local options = { wrap_text = "none", highlight_method = "idiomatic" }
    result:insert(raw("%s\n", pandoc.write(pandoc.Pandoc(run), "typst", options)))
    run = pandoc.Blocks({})
  end
  for _, block in ipairs(blocks) do
    if is_for_quarto(block) then
      if #run > 0 then flush() end
      result:insert(block)
    else
      run:insert(block)
    end
  end
  flush()
  return result
end

return typst
