-- Results, proofs, exercises, warnings and tables.
local book = require("context")
local out = book.out

local STYLES = {
  thm = "statement", lem = "statement", prp = "statement", cor = "statement",
  def = "definition", exm = "example", exr = "exercise",
}
local last_exercise

local function take_title(div)
  if div.content[1] and div.content[1].t == "Header" then
    return div.content:remove(1).content
  end
  local title = div.attributes.title or div.attributes.name
  return title and book.inlines(title)
end

-- Open the first paragraph with `head`.
local function run_in(head, blocks)
  head = pandoc.Inlines(head)
  if blocks[1] and blocks[1].t == "Para" then
    blocks[1].content = head .. { pandoc.Space() } .. blocks[1].content
  else
    blocks:insert(1, pandoc.Div(out.block("lead", {}, { pandoc.Para(head) })))
  end
  return blocks
end

-- Put `mark` on the last line of the text, ahead of any checks or notes that follow.
local function close(blocks, mark)
  local i = #blocks
  while i > 1 and blocks[i].t == "Div" and blocks[i].classes:includes("aside-text") do
    i = i - 1
  end
  local last = blocks[i]
  if last.t == "Para" then
    last.content:insert(out.mark(mark))
  elseif last.t == "Div" and last.classes:includes("display") then
    last.attributes.mark = mark
  else
    blocks:insert(i + 1, pandoc.Para({ out.mark(mark) }))
  end
  return blocks
end

local function evidence(label)
  local line = book.manifest.evidence[label]
  return line and out.evidence(label, book.inlines(line)) or {}
end

local function result(div, entry)
  local label, style = div.identifier, STYLES[entry.kind]
  local head = pandoc.Inlines({ out.result_name(label, entry.name .. "\u{a0}" .. entry.number) })
  local title = take_title(div)
  if title then
    head:extend({ pandoc.Space(), out.span("gist", { pandoc.Str("(") } .. title .. { pandoc.Str(")") }) })
  end
  head:insert(pandoc.Str("."))
  if div.attributes.difficulty then
    head:extend({ pandoc.Space(), out.difficulty(tonumber(div.attributes.difficulty)) })
  end
  local body = run_in(head, div.content)
  if style == "exercise" then
    last_exercise = label
    return out.block(style, { id = label }, body)
  elseif style == "example" then
    close(body, "◇")
  elseif div.classes:includes("assumed") then
    style = "assumed"
  end
  return out.block(style, { id = label }, body) .. evidence(label)
end

local function solution(div)
  local label = div.attributes.of or last_exercise or book.fail("a solution has no exercise", ".solution")
  local number = book.manifest.labels[label].number
  return out.solution(label, number, div.content .. evidence(label), run_in)
end

local function proof(div)
  local title = take_title(div) or pandoc.Inlines("Proof")
  local entry = book.manifest.labels[div.attributes.of]
  if entry then
    local name = entry.name .. "\u{a0}" .. entry.number
    title = pandoc.Inlines("Proof of ") .. out.link(div.attributes.of, entry, name)
  end
  local head = out.span("cue", title .. { pandoc.Str(".") })
  return out.block("proof", {}, close(run_in({ head }, div.content), "∎"))
end

local function callout(div, kind)
  local title = take_title(div) or pandoc.Inlines((kind:gsub("^%l", string.upper)))
  if not pandoc.utils.stringify(title):match("[.?!]$") then
    title:insert(pandoc.Str("."))
  end
  local style = kind == "warning" and "warning" or "remark"
  return out.block(style, {}, run_in({ out.span("head", title) }, div.content))
end

local function argued(div)
  local reason = book.inlines("Argued, not evaluated: " .. (div.attributes.reason or ""))
  local note = out.block("argued", {}, { pandoc.Para(reason) })
  return div.content .. { pandoc.Div(note, { class = "aside-text" }) }
end

local function tabulate(tbl)
  local caption = pandoc.utils.blocks_to_inlines(tbl.caption.long)
  local label = #caption > 0 and (caption:at(-1).text or ""):match("^{#(tbl%-.+)}$")
  if label then
    caption:remove()
  end
  local entry = book.manifest.labels[label]
  tbl.caption = { long = {} }
  -- Equal widths mean that the writer chose none, so let the content decide.
  local specs = pandoc.List(tbl.colspecs)
  if not specs:find_if(function(spec) return spec[2] ~= specs[1][2] end) then
    tbl.colspecs = specs:map(function(spec) return { spec[1] } end)
  end
  local blocks = pandoc.Blocks({ tbl })
  if entry then
    local head = out.span("head", entry.name .. " " .. entry.number .. ".")
    caption = { head, pandoc.Space() } .. caption
  end
  if #caption > 0 then
    blocks = out.block("caption", {}, { pandoc.Para(caption) }) .. blocks
  end
  return out.block("tabular", { id = entry and label }, blocks)
end

local BY_CLASS = {
  proof = proof,
  solution = solution,
  argued = argued,
  hint = function(div) return out.hint(div.content, run_in) end,
}

return {
  Table = tabulate,
  Div = function(div)
    local entry = book.manifest.labels[div.identifier]
    if entry and STYLES[entry.kind] then
      return result(div, entry)
    end
    local class = div.classes[1] or ""
    local kind = class:match("^callout%-(%a+)$")
    if kind then
      return callout(div, kind)
    elseif BY_CLASS[class] then
      return BY_CLASS[class](div)
    elseif class == "layout" then
      return out.block(div.attributes.style, {}, div.content)
    end
  end,
}
