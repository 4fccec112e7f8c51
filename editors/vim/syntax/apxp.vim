" Highlighting for apx policies.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,-,.,192-255

syntax keyword apxpOutcome allow ask deny grade
syntax keyword apxpKeyword default use let mode strict floor agent project test autonomy expect extends when unless because as at graded
syntax keyword apxpOperator not and or in
syntax keyword apxpSelector any run tool path
syntax keyword apxpEffect none list read note write delete fetch send exec system mcp
syntax keyword apxpConstant true false LOW MEDIUM HIGH
syntax keyword apxpField client allowed_tools risk confirm_at risk_gate confirm_unknown ungraded
syntax match apxpField /\<args\.\k\+/
syntax match apxpOperator /[=!<>]=\|[=<>]/
syntax match apxpNumber /\<-\=\d\+\%(\.\d\+\)\=\%([eE][+-]\=\d\+\)\=\>/
syntax match apxpComment /#.*/ contains=@Spell
syntax match apxpBadEscape /\\./ contained
syntax match apxpEscape /\\\%(["\\/bfnrt]\|u\x\{4}\)/ contained
syntax region apxpString start=/"/ end=/"\|$/ contains=apxpEscape,apxpBadEscape
syntax region apxpString start=/'/ end=/'\|$/

highlight default link apxpOutcome Statement
highlight default link apxpKeyword Keyword
highlight default link apxpOperator Operator
highlight default link apxpSelector Function
highlight default link apxpEffect Type
highlight default link apxpConstant Constant
highlight default link apxpField Identifier
highlight default link apxpNumber Number
highlight default link apxpComment Comment
highlight default link apxpBadEscape Error
highlight default link apxpEscape SpecialChar
highlight default link apxpString String

let b:current_syntax = 'apxp'
