<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output omit-xml-declaration="yes"/>
  <xsl:template match="/plant">
    <label><xsl:value-of select="@name"/></label>
  </xsl:template>
</xsl:stylesheet>
