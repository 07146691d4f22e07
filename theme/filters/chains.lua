-- Split a chain of proof steps, `a &= b && \text{reason} \\ ...`, into its rows. Set row
-- by row, a reason can drop below a long step where `aligned` would leave the page.

-- Split at each `separator` that is outside all braces and environments.
local function split(tex, separator)
  local pieces, depth, start, i = pandoc.List(), 0, 1, 1
  while i <= #tex do
    local token = tex:match("^\\%a+", i) or tex:match("^\\?.", i)
    if token == "{" or token == "\\begin" then
      depth = depth + 1
    elseif token == "}" or token == "\\end" then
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

-- Each row is a Div that holds its reason. Nil if `tex` is not a chain with reasons.
return function(tex)
  local body = tex:match("^%s*\\begin{aligned}(.*)\\end{aligned}%s*$")
  local rows, has_reason = pandoc.Blocks({}), false
  for _, line in ipairs(body and split(body, "\\\\") or {}) do
    local cells = split(line:gsub("^%[[%d.]+%a%a%]", ""), "&")
    if #cells == 4 and not cells[3]:find("%S") and cells[4]:find("\\text") then
      has_reason = true
    elseif #cells > 2 then
      return nil
    end
    if line:find("%S") then
      local reason = pandoc.Plain(cells[4] and prose(cells[4]) or {})
      rows:insert(pandoc.Div(reason, { left = cells[1], right = "{}" .. (cells[2] or "") }))
    end
  end
  return has_reason and rows or nil
end
