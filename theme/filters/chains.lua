-- Take a display apart, so that it can wrap where TeX would let it leave the page.
local chains = {}

-- Split at each `separator` that is outside all braces and environments.
local function split(tex, separator)
  local pieces, depth, start, i = pandoc.List(), 0, 1, 1
  while i <= #tex do
    local token = tex:match("^\\%a+", i) or tex:match("^\\?.", i)
    if token == "{" or token == "\\begin" or token == "\\left" then
      depth = depth + 1
    elseif token == "}" or token == "\\end" or token == "\\right" then
      depth = depth - 1
    elseif token == separator and depth == 0 then
      pieces:insert(tex:sub(start, i - 1))
      start = i + #token
    end
    i = i + #token
  end
  pieces:insert(tex:sub(start))
  return pieces
end

-- A reason as running text. It may refer to a label, as in \text{by @eq-score}.
local function prose(reason)
  local source = ("$" .. reason .. "$"):gsub("\\text(%b{})", "$%1$"):gsub("%$%s*([.,;]?)%s*%$", "%1")
  return pandoc.utils.blocks_to_inlines(pandoc.read(source, "latex").blocks):walk({
    Str = function(word)
      if word.text:find("@") then
        return pandoc.read(word.text).blocks[1].content
      end
    end,
  })
end

-- The statements that stand side by side, as in `a = b, \qquad c = d`.
function chains.statements(tex)
  return split(tex, "\\qquad")
end

-- The rows of `a &= b && \text{reason} \\ ...`, each a Div that holds its reason. There
-- are none if `tex` has some other form.
function chains.rows(tex)
  local body = tex:match("^%s*\\begin{aligned}(.*)\\end{aligned}%s*$")
  local rows = pandoc.Blocks({})
  for _, line in ipairs(body and split(body, "\\\\") or {}) do
    local cells = split(line:gsub("^%[[%d.]+%a%a%]", ""), "&")
    local has_reason = #cells == 4 and not cells[3]:find("%S") and cells[4]:find("\\text")
    if #cells > 2 and not has_reason then
      return {}
    end
    if line:find("%S") then
      local reason = pandoc.Plain(cells[4] and prose(cells[4]) or {})
      rows:insert(pandoc.Div(reason, { left = cells[1], right = "{}" .. (cells[2] or "") }))
    end
  end
  return rows
end

return chains
