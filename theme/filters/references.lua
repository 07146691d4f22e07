-- Cross-references and index terms. bookbuild/outline.py gives the numbers.
local book = require("context")
local labels = book.manifest.labels

-- "Theorem 2.1", or "(2.3)" for an equation unless it opens a sentence.
local function wording(entry, citation, opens_sentence)
  local is_equation = entry.kind == "eq"
  local number = is_equation and "(" .. entry.number .. ")" or entry.number
  if number == "" then
    return pandoc.Inlines(pandoc.Quoted("DoubleQuote", book.inlines(entry.name)))
  elseif #citation.prefix > 0 then
    return citation.prefix .. { pandoc.Str("\u{a0}" .. number) }
  elseif citation.mode == "SuppressAuthor" or (is_equation and not opens_sentence) then
    return pandoc.Inlines(pandoc.Str(number))
  end
  return pandoc.Inlines(pandoc.Str(entry.name .. "\u{a0}" .. number))
end

local function resolve(citation, opens_sentence)
  local label = citation.id:gsub("^%u", string.lower)
  local entry = labels[label]
  if entry then
    local text = wording(entry, citation, opens_sentence or label ~= citation.id)
    return book.out.link(label, entry, text) .. citation.suffix
  elseif book.manifest.preview then
    return { book.out.span("elsewhere", label) }
  end
  book.fail("@" .. citation.id .. " is neither a label nor a source", "@" .. citation.id)
end

local function ends_sentence(inline)
  local text = inline.t == "Str" and inline.text or ""
  return text:match("[.?!]$") and not text:match("^%(?%a%.%a%.$") and text ~= "cf."
end

local function cross_references(inlines, opens_sentence)
  local result = pandoc.Inlines({})
  for i, inline in ipairs(inlines) do
    if inline.t == "Cite" and not book.manifest.bibliography[inline.citations[1].id] then
      local opens = i == 1 and opens_sentence or i > 2 and ends_sentence(inlines[i - 2])
      for j, citation in ipairs(inline.citations) do
        result:extend(j > 1 and pandoc.Inlines(", ") or {})
        result:extend(resolve(citation, opens))
      end
    else
      for _, citation in ipairs(inline.t == "Cite" and inline.citations or {}) do
        if not book.manifest.bibliography[citation.id] then
          book.fail("@" .. citation.id .. " is not a source", "@" .. citation.id)
        end
      end
      result:insert(inline)
    end
  end
  return result
end

local terms = book.here(book.manifest.terms)

local function term(span)
  local text = pandoc.utils.stringify(span)
  local key = text:gsub("[^a-zA-Z0-9]", ""):lower()
  local entry, position = terms:find_if(function(item) return item.key == key end)
  if not entry then
    book.fail("the index missed the term " .. text, text)
  end
  terms:remove(position)
  return book.out.span("term", span.content, entry.id)
end

-- Text that follows a display continues its sentence, unless the display closed it.
local function paragraphs(blocks)
  for i, block in ipairs(blocks) do
    if block.t == "Para" then
      local tex = i > 1 and blocks[i - 1].t == "Div" and blocks[i - 1].attributes.tex
      local opens = not tex or tex:gsub("\\end%b{}", ""):match("%.%s*$")
      block.content = cross_references(block.content, opens)
    end
  end
  return blocks
end

return {
  traverse = "topdown",
  Blocks = paragraphs,
  Inlines = function(inlines) return cross_references(inlines, false) end,
  Cite = function(cite) return cite, false end,
  Span = function(span)
    if span.classes:includes("term") then
      return term(span), false
    elseif span.classes:includes("locator") then
      local target = span.attributes
      return book.out.locator(target.label, target.page, span.content), false
    elseif span.identifier:match("^val%-") then
      return span.content
    end
  end,
}
