<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="fanloft" tests="5" failures="2" errors="1" skipped="0" time="0.545" timestamp="2026-12-25T11:55:53">
    <properties>
      <property name="run" value="20261225-115553-kdzq"></property>
    </properties>
    <testcase name="tree" classname="mine" time="0.301">
      <failure message="check failed: final message">check failed: final message&#xA;  expected: contains &#34;spotless&#34;&#xA;  actual:   &#34;All **done**.&#34;</failure>
      <system-out>235 tokens, $0.25</system-out>
    </testcase>
    <testcase name="editor" classname="editor" time="0.362">
      <system-out>5.5k tokens, ~$0.02</system-out>
    </testcase>
    <testcase name="judged" classname="mine" time="0.135"></testcase>
    <testcase name="quota" classname="mine" time="0.155">
      <failure message="out of quota">out of quota&#xA;stderr: over the limit</failure>
      <system-out>11 tokens, 1 unpriced call</system-out>
    </testcase>
    <testcase name="stopped" classname="mine" time="0.133">
      <error message="stopped by the operator">stopped by the operator</error>
    </testcase>
  </testsuite>
</testsuites>
