-- Mathematics: displays become blocks of their own, then the back end sets all TeX.
local book = require("context")
local chains = require("chains")

local function is_space(inline)
  return inline and (inline.t == "Space" or inline.t == "SoftBreak")
end

local function add_paragraph(blocks, inlines)
  while is_space(inlines[1]) do inlines:remove(1) end
  while is_space(inlines[#inlines]) do inlines:remove() end
  if #inlines > 0 then
    blocks:insert(pandoc.Para(inlines))
  end
end

-- Split a paragraph at each display, which takes the {#eq-label} that follows it.
local function lift(paragraph)
  local blocks, run, display = pandoc.Blocks({}), pandoc.Inlines({}), nil
  for _, inline in ipairs(paragraph.content) do
    local label = display and inline.t == "Str" and inline.text:match("^{#(eq%-.+)}$")
    if inline.t == "Math" and inline.mathtype == "DisplayMath" then
      add_paragraph(blocks, run)
      run = pandoc.Inlines({})
      display = pandoc.Div(chains.rows(inline.text), { class = "display", tex = inline.text })
      blocks:insert(display)
    elseif label then
      display.identifier = label
    else
      run:insert(inline)
    end
  end
  if display then
    add_paragraph(blocks, run)
    return blocks
  end
end

local function expand_macros(tex)
  local expanded = tex:gsub("\\\\?%a*", book.manifest.macros)
  return expanded == tex and tex or expand_macros(expanded)
end

local function convert(tex)
  return book.out.convert(expand_macros(tex))
    or book.fail("TeX did not convert: " .. tex, (tex:gsub("^{}", "")))
end

local function display(div)
  local options = {
    id = div.identifier ~= "" and div.identifier or nil,
    number = (book.manifest.labels[div.identifier] or {}).number,
    mark = div.attributes.mark,
  }
  if #div.content == 0 then
    return book.out.display(chains.statements(div.attributes.tex):map(convert), options)
  end
  local rows = pandoc.List()
  for _, row in ipairs(div.content) do
    local left, right = convert(row.attributes.left), convert(row.attributes.right)
    rows:insert({ left = left, right = right, reason = pandoc.utils.blocks_to_inlines(row.content) })
  end
  return book.out.chain(rows, options)
end

local typeset = {
  Inlines = book.out.keep_punctuation,
  Math = function(math)
    return book.out.math(convert(math.text))
  end,
  Div = function(div)
    if div.classes:includes("display") then
      return display(div)
    elseif div.classes:includes("aside-text") then
      return div.content
    end
  end,
}

return { lift_displays = { Para = lift, Plain = lift }, typeset = typeset }
