<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="en">
<context>
    <name>stagecraft::gui::CutDiagram</name>
    <message numerus="yes">
        <source>%n node(s), sending %1</source>
        <translation>
            <numerusform>%n node, sending %1</numerusform>
            <numerusform>%n nodes, sending %1</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CutsPanel</name>
    <message numerus="yes">
        <source>%n stage(s)</source>
        <translation>
            <numerusform>%n stage</numerusform>
            <numerusform>%n stages</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>All %Ln cut(s)</source>
        <translation>
            <numerusform>All %Ln cut</numerusform>
            <numerusform>All %Ln cuts</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%Ln cut(s), on the plan&apos;s path and near the selection</source>
        <translation>
            <numerusform>%Ln cut, on the plan&apos;s path and near the selection</numerusform>
            <numerusform>%Ln cuts, on the plan&apos;s path and near the selection</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::DeviceMap</name>
    <message numerus="yes">
        <source>%n device(s)</source>
        <translation>
            <numerusform>%n device</numerusform>
            <numerusform>%n devices</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n node(s)</source>
        <translation>
            <numerusform>%n node</numerusform>
            <numerusform>%n nodes</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::GraphView</name>
    <message numerus="yes">
        <source>Cut after %1 · %n tensor(s) of %2 in all</source>
        <translation>
            <numerusform>Cut after %1 · %n tensor of %2 in all</numerusform>
            <numerusform>Cut after %1 · %n tensors of %2 in all</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n match(es) · %1 of the time · %2 of the activation memory</source>
        <translation>
            <numerusform>%n match · %1 of the time · %2 of the activation memory</numerusform>
            <numerusform>%n matches · %1 of the time · %2 of the activation memory</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n node(s) moved</source>
        <translation>
            <numerusform>%n node moved</numerusform>
            <numerusform>%n nodes moved</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>Double-click to show its %n node(s)</source>
        <translation>
            <numerusform>Double-click to show its %n node</numerusform>
            <numerusform>Double-click to show its %n nodes</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Inspector</name>
    <message numerus="yes">
        <source>and %n more</source>
        <translation>
            <numerusform>and %n more</numerusform>
            <numerusform>and %n more</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>Cut of %n node(s)</source>
        <translation>
            <numerusform>Cut of %n node</numerusform>
            <numerusform>Cut of %n nodes</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n sample(s)</source>
        <translation>
            <numerusform>%n sample</numerusform>
            <numerusform>%n samples</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LaunchDialog</name>
    <message numerus="yes">
        <source>%n core(s)</source>
        <translation>
            <numerusform>%n core</numerusform>
            <numerusform>%n cores</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n GPU(s)</source>
        <translation>
            <numerusform>%n GPU</numerusform>
            <numerusform>%n GPUs</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SampleView</name>
    <message numerus="yes">
        <source>%Ln class(es)</source>
        <translation>
            <numerusform>%Ln class</numerusform>
            <numerusform>%Ln classes</numerusform>
        </translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SweepPanel</name>
    <message numerus="yes">
        <source>%n micro-batch(es)</source>
        <translation>
            <numerusform>%n micro-batch</numerusform>
            <numerusform>%n micro-batches</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n layer stream(s)</source>
        <translation>
            <numerusform>%n layer stream</numerusform>
            <numerusform>%n layer streams</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n stage stream(s)</source>
        <translation>
            <numerusform>%n stage stream</numerusform>
            <numerusform>%n stage streams</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>A pipeline over %n device(s)</source>
        <translation>
            <numerusform>A pipeline over %n device</numerusform>
            <numerusform>A pipeline over %n devices</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>Replicas on %n device(s)</source>
        <translation>
            <numerusform>Replicas on %n device</numerusform>
            <numerusform>Replicas on %n devices</numerusform>
        </translation>
    </message>
</context>
</TS>
