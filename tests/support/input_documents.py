"""Builds minimal Word and PDF files."""

import io
import zipfile
import zlib

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
NUMBERING = f"""<w:numbering {NAMESPACE}>
<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl></w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"""
HEADING = '<w:pStyle w:val="Heading1"/>'
NUMBERED = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'


def format_run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def format_paragraph(text, properties="", markup=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{format_run(text)}{markup}</w:p>"


def format_row(*cells, properties=""):
    content = "".join(f"<w:tc>{format_paragraph(cell)}</w:tc>" for cell in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def build_zip(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def build_word_file(*blocks):
    document = f"<w:document {NAMESPACE}><w:body>{''.join(blocks)}</w:body></w:document>"
    return build_zip({"word/document.xml": document, "word/numbering.xml": NUMBERING})


def draw_text(text, y, x=72, font_size=11):
    return f"BT /F1 {font_size} Tf {x} {y} Td ({text}) Tj ET\n"


def build_pdf(*pages, trailer=""):
    """Return a PDF with the drawing instructions `pages`, and the further entries `trailer` in its trailer."""
    page_references = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{page_references}] >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        stream = zlib.compress(page.encode())
        entries = f"/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R {entries} >>".encode())
        objects.append(b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream" % (len(stream), stream))
    content, index = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(content):010} 00000 n \n"
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    ending = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(content)}\n%%EOF\n"
    return content + (index + ending).encode()
