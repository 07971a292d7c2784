{# The styles of the Word document: the children of w:styles. Sizes are in half-points, spaces in twentieths of a point.
   The typeface is one that every copy of Word has, since a reader's machine will not have the PDF's. #}
{% set typeface, ink, accent, muted, rule, tint = "Calibri", "1D2733", "1B5E8C", "5D6B7A", "CDD4DB", "EBF2F7" %}
{% set chinese = {"zh-TW": "Microsoft JhengHei", "zh-CN": "Microsoft YaHei"} %}
{% macro font(name) %}<w:rFonts w:ascii="{{ name }}" w:hAnsi="{{ name }}" w:cs="{{ name }}"{% if lang in chinese %} w:eastAsia="{{ chinese[lang] }}"{% endif %}/>{% endmacro %}
{% macro line(side, colour, eighths=4, space=0) %}<w:{{ side }} w:val="single" w:sz="{{ eighths }}" w:space="{{ space }}" w:color="{{ colour }}"/>{% endmacro %}
{% macro ruled(side, colour, eighths) %}<w:pBdr>{{ line(side, colour, eighths, 6) }}</w:pBdr>{% endmacro %}
{% macro paragraph(name, size=20, before=0, after=110, bold=false, colour=none, keep=false, extra="", indent="", level=none, base="Normal", face=none, own=true) %}
<w:style w:type="paragraph"{% if own %} w:customStyle="1"{% endif %} w:styleId="{{ name | title | replace(" ", "") }}">
  <w:name w:val="{{ name }}"/><w:basedOn w:val="{{ base }}"/>{% if level is not none %}<w:next w:val="BodyText"/>{% endif %}<w:qFormat/>
  <w:pPr>
    {% if keep %}<w:keepNext/><w:keepLines/>{% endif %}{{ extra | safe }}
    <w:spacing w:before="{{ before }}" w:after="{{ after }}"/>{{ indent | safe }}
    {% if level is not none %}<w:outlineLvl w:val="{{ level }}"/>{% endif %}
  </w:pPr>
  <w:rPr>{{ font(face) if face }}{% if bold %}<w:b/>{% endif %}{% if colour %}<w:color w:val="{{ colour }}"/>{% endif %}<w:sz w:val="{{ size }}"/></w:rPr>
</w:style>
{% endmacro %}
{% macro character(name, colour, own=true) %}
<w:style w:type="character"{% if own %} w:customStyle="1"{% endif %} w:styleId="{{ name | replace(" ", "") }}"><w:name w:val="{{ name }}"/><w:rPr><w:color w:val="{{ colour }}"/></w:rPr></w:style>
{% endmacro %}
{% macro margins(left, right) %}<w:tblCellMar><w:left w:w="{{ left }}" w:type="dxa"/><w:right w:w="{{ right }}" w:type="dxa"/></w:tblCellMar>{% endmacro %}

<w:docDefaults>
  <w:rPrDefault><w:rPr>{{ font(typeface) }}<w:sz w:val="20"/><w:lang w:val="en-GB"{% if lang != "en" %} w:eastAsia="{{ lang }}"{% endif %}/></w:rPr></w:rPrDefault>
  <w:pPrDefault><w:pPr><w:widowControl/></w:pPr></w:pPrDefault>
</w:docDefaults>
{# The ink is not among the defaults, where LibreOffice would let it override the colour of a verdict in a table. #}
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/><w:rPr><w:color w:val="{{ ink }}"/></w:rPr></w:style>

{{ paragraph("Title", 44, after=40, bold=true, keep=true, own=false) }}
{{ paragraph("Subtitle", 20, after=0, colour=muted, extra=ruled("bottom", accent, 12), own=false) }}
{{ paragraph("heading 1", 30, before=280, after=100, bold=true, colour=accent, keep=true, level=0, own=false) }}
{{ paragraph("heading 2", 22, before=180, after=60, bold=true, keep=true, level=1, own=false) }}
{{ paragraph("heading 3", 20, before=140, after=40, bold=true, keep=true, level=2, own=false) }}
{{ paragraph("Body Text", own=false) }}
{{ paragraph("List Bullet", after=50, own=false) }}
{{ paragraph("List Number", after=50, own=false) }}
{{ paragraph("Lead", 23, after=90) }}
{{ paragraph("Note", 17, before=70, colour=muted) }}
{{ paragraph("Small Text", 18, after=70) }}
{{ paragraph("Equation", before=60, indent='<w:ind w:left="600" w:hanging="300"/>') }}
{{ paragraph("Contents", 18, before=60, after=0, extra=ruled("top", rule, 4)) }}
{{ paragraph("Code Block", 17, before=60, face="Consolas", extra='<w:shd w:val="clear" w:color="auto" w:fill="' ~ tint ~ '"/>') }}
{{ paragraph("Figure", before=80, after=40) }}
{{ paragraph("caption", 17, after=140, colour=muted, extra="<w:keepLines/>", own=false) }}
{{ paragraph("Table Caption", 18, before=140, after=70, colour=ink, keep=true, base="Caption") }}
{{ paragraph("Table Text", 18, before=20, after=20) }}
{{ paragraph("Table Heading", 18, before=50, after=50, bold=true, base="TableText") }}
{{ paragraph("Table Subheading", 18, before=80, after=20, bold=true, colour=accent, base="TableText") }}
{{ paragraph("Spacer", 8, after=0) }}
{{ paragraph("footer", 16, after=0, colour=muted, extra='<w:tabs><w:tab w:val="right" w:pos="9648"/></w:tabs>', own=false) }}

{{ character("Hyperlink", accent, own=false) }}
{{ character("Verdict OK", "0B7354") }}
{{ character("Verdict Caution", "9A5B00") }}
{{ character("Verdict Problem", "B8321A") }}
{{ character("Verdict Not Judged", muted) }}
<w:style w:type="character" w:customStyle="1" w:styleId="Code"><w:name w:val="Code"/><w:rPr>{{ font("Consolas") }}<w:sz w:val="16"/></w:rPr></w:style>

<w:style w:type="table" w:default="1" w:styleId="TableNormal"><w:name w:val="Normal Table"/><w:tblPr>{{ margins(108, 108) }}</w:tblPr></w:style>
<w:style w:type="table" w:customStyle="1" w:styleId="ReportTable">
  <w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr><w:tblBorders>{{ line("top", muted) }}{{ line("bottom", muted) }}</w:tblBorders>{{ margins(60, 60) }}</w:tblPr>
  <w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>{{ line("bottom", rule) }}</w:tcBorders></w:tcPr></w:tblStylePr>
</w:style>
<w:style w:type="table" w:customStyle="1" w:styleId="SideBySide">
  <w:name w:val="Side By Side"/><w:basedOn w:val="TableNormal"/><w:tblPr>{{ margins(0, 144) }}</w:tblPr>
</w:style>
