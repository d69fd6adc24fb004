<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>Askpass</name>
    <message>
        <source>ssh asks</source>
        <translation>ssh 询问</translation>
    </message>
</context>
<context>
    <name>GraphPainter</name>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
</context>
<context>
    <name>Launch</name>
    <message>
        <source>%1 Check the launcher on the Recipe page.</source>
        <translation>%1 请检查“配置”页上的启动器。</translation>
    </message>
</context>
<context>
    <name>Launcher</name>
    <message>
        <source>The launcher “%1” is not one plain command. Check its quotes, or put it in a script.</source>
        <translation>启动器“%1”不是一条简单命令。请检查引号，或把它写进脚本。</translation>
    </message>
    <message>
        <source>sbatch is no launcher. Add the cluster under File, Targets, and choose it under “Run on”.</source>
        <translation>sbatch 不是启动器。请在“文件 &gt; 目标”中添加集群，并在“运行位置”中选择它。</translation>
    </message>
</context>
<context>
    <name>Lessons</name>
    <message>
        <source>The formula takes the stages to be equal. Here one has more layers than another, and the fullest device counts.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>公式假定各阶段大小相同。现在各阶段的层数不同，峰值取决于最满的那台设备。</translation>
    </message>
    <message>
        <source>A quarter as long</source>
        <extracomment>01-why-split.json
----------
07-replicas.json</extracomment>
        <translation>四分之一</translation>
    </message>
    <message>
        <source>Just as long</source>
        <extracomment>01-why-split.json
----------
07-replicas.json</extracomment>
        <translation>不变</translation>
    </message>
    <message>
        <source>Four times as long</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>四倍</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Stages&lt;/b&gt; on the left, or double-click between two layers of the graph. Watch the &lt;b&gt;Memory&lt;/b&gt; bars.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>调高左侧的&lt;b&gt;阶段&lt;/b&gt;数，或在图中两层之间双击。留意&lt;b&gt;内存&lt;/b&gt;条的变化。</translation>
    </message>
    <message>
        <source>Each layer needs just over 3 GiB, so a device has room for two.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>每层需要 3 GiB 多一点，所以一台设备只放得下两层。</translation>
    </message>
    <message>
        <source>Training with Adam keeps four numbers for each weight: the weight, its gradient and two averages. The forward pass also saves its &lt;i&gt;activations&lt;/i&gt; for the backward pass.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>用 Adam 训练时，每个权重要保存四个数：权重本身、梯度和两个滑动平均。前向传播还要把&lt;b&gt;激活值&lt;/b&gt;留给反向传播。</translation>
    </message>
    <message>
        <source>If that is too much for one device, cut the model into &lt;i&gt;stages&lt;/i&gt; and give each a device.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>如果一台设备放不下，就把模型切成若干&lt;b&gt;阶段&lt;/b&gt;，每个阶段各用一台设备。</translation>
    </message>
    <message>
        <source>The fullest device still holds too many layers.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>最满的设备上层数仍然太多。</translation>
    </message>
    <message>
        <source>With the model cut over four devices, how long will a step take?</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>把模型切到四台设备上，一步需要多长时间？</translation>
    </message>
    <message>
        <source>That needs all four to work at once. But each stage waits for the output of the one before.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>那需要四台同时工作。但每个阶段都要等前一阶段的输出。</translation>
    </message>
    <message>
        <source>The batch still passes through the layers one after another.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>批次仍然要依次通过各层。</translation>
    </message>
    <message>
        <source>No layer is computed twice. The work only moves to other devices.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>没有哪一层会计算两次，工作只是移到了别的设备上。</translation>
    </message>
    <message>
        <source>What training keeps in memory</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>训练时内存里有什么</translation>
    </message>
    <message>
        <source>It fits, but the step is no faster. The timeline shows why: while one device works, three wait. The next lesson puts them to work.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>放得下了，但一步并没有变快。时间线给出了原因：一台设备工作时，其余三台都在等待。下一课就让它们都忙起来。</translation>
    </message>
    <message>
        <source>You have four devices of 8 GiB, and only one is in use. Make the model fit.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>你有四台 8 GiB 的设备，目前只用了一台。请让模型放得下。</translation>
    </message>
    <message>
        <source>Why split a model</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>为什么要切分模型</translation>
    </message>
    <message>
        <source>The formula needs equal stages and equal micro-batches. Either a boundary has moved, or M does not divide the batch.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>公式要求各阶段相同、各微批次也相同。现在要么边界移动过，要么 M 不能整除批次大小。</translation>
    </message>
    <message>
        <source>0%</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>0%</translation>
    </message>
    <message>
        <source>25%</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>25%</translation>
    </message>
    <message>
        <source>43%</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>43%</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Micro-batches&lt;/b&gt; on the left, and watch the gaps in the timeline shrink.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>调高左侧的&lt;b&gt;微批次数&lt;/b&gt;，观察时间线上的空隙如何缩小。</translation>
    </message>
    <message>
        <source>Solve 3 / (M + 3) ≤ 20% for M. Do not go far beyond that: every pass has a fixed cost, however few samples it has.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>由 3 / (M + 3) ≤ 20% 解出 M。不要超出太多：无论样本多少，每次传播都有固定开销。</translation>
    </message>
    <message>
        <source>Divide the batch into &lt;i&gt;micro-batches&lt;/i&gt;, and a stage can start on the second while the next stage works on the first.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>把一个批次分成多个&lt;b&gt;微批次&lt;/b&gt;，下一阶段处理第一个时，本阶段就可以开始处理第二个。</translation>
    </message>
    <message>
        <source>Devices still wait while the pipeline fills and drains. That idle share of the step is the &lt;i&gt;bubble&lt;/i&gt;. The play button above the timeline shows it happen.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>流水线填充和排空时，设备仍要等待。这部分空闲在一步中所占的比例就是&lt;b&gt;气泡&lt;/b&gt;。单击时间线上方的播放按钮，可以看到整个过程。</translation>
    </message>
    <message>
        <source>With so few micro-batches, filling and draining is a large part of the step.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>微批次太少，填充和排空占了一步的很大一部分。</translation>
    </message>
    <message>
        <source>Either the bubble or the fixed cost of many small passes makes the step long.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>气泡，或者许多小计算的固定开销，拖长了这一步。</translation>
    </message>
    <message>
        <source>With four micro-batches on four devices, how large is the bubble?</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>四台设备上有四个微批次时，气泡有多大？</translation>
    </message>
    <message>
        <source>The last device cannot start until the first micro-batch has passed three stages.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>第一个微批次通过三个阶段之后，最后一台设备才能开始。</translation>
    </message>
    <message>
        <source>Each device works for four beats and waits for three, not for one.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>每台设备工作四拍，等待三拍，而不是一拍。</translation>
    </message>
    <message>
        <source>Each device works for four beats and waits for three: 3 of 7.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>每台设备工作四拍，等待三拍：七拍中的三拍。</translation>
    </message>
    <message>
        <source>Keeping every device busy</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>让每台设备都忙起来</translation>
    </message>
    <message>
        <source>A few micro-batches per device remove most of the bubble. More is not always better: try 120. The bubble all but vanishes, yet the step takes twice as long, because every pass has a fixed cost.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>每台设备分到几个微批次，就能消除大部分气泡。但并非越多越好：试试 120。气泡几乎消失，一步的时间却翻了一倍，因为每次传播都有固定开销。</translation>
    </message>
    <message>
        <source>Choose the number of micro-batches so that the bubble is small and the step is short.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>选择微批次的数量，使气泡小、一步的时间也短。</translation>
    </message>
    <message>
        <source>Micro-batches and the bubble</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>微批次与气泡</translation>
    </message>
    <message>
        <source>The formula needs equal stages and equal micro-batches, and no recomputation.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>公式要求各阶段相同、各微批次相同，并且不使用重计算。</translation>
    </message>
    <message>
        <source>The first</source>
        <extracomment>03-memory.json</extracomment>
        <translation>第一个</translation>
    </message>
    <message>
        <source>The last</source>
        <extracomment>03-memory.json</extracomment>
        <translation>最后一个</translation>
    </message>
    <message>
        <source>All the same</source>
        <extracomment>03-memory.json</extracomment>
        <translation>都一样</translation>
    </message>
    <message>
        <source>&lt;b&gt;Recompute&lt;/b&gt; in the stage table saves memory, but runs every forward pass twice. Fewer micro-batches are only larger ones.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>阶段表中的&lt;b&gt;重计算&lt;/b&gt;能省内存，但每次前向传播要做两遍。减少微批次只会让每个微批次更大。</translation>
    </message>
    <message>
        <source>Change the order of the passes: set &lt;b&gt;Schedule&lt;/b&gt; to 1f1b, and watch the memory curves in the timeline.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>改变传播的顺序：把&lt;b&gt;调度&lt;/b&gt;设为 1f1b，并观察时间线中的内存曲线。</translation>
    </message>
    <message>
        <source>A micro-batch holds its activations from its forward pass to its backward pass. &lt;i&gt;GPipe&lt;/i&gt; runs all forward passes first, so it holds all micro-batches at once.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>一个微批次从前向传播起到反向传播止，一直占用着激活值。&lt;b&gt;GPipe&lt;/b&gt; 先做完所有前向传播，因此要同时保存全部微批次。</translation>
    </message>
    <message>
        <source>&lt;i&gt;1F1B&lt;/i&gt; takes one forward and one backward pass in turn, and frees memory as it goes.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>&lt;b&gt;1F1B&lt;/b&gt; 交替进行一次前向和一次反向传播，边算边释放内存。</translation>
    </message>
    <message>
        <source>A stage still holds too many micro-batches at once.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>仍有阶段同时保留了太多微批次。</translation>
    </message>
    <message>
        <source>That saves memory by adding work or waiting.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>这样省内存，却增加了计算或等待。</translation>
    </message>
    <message>
        <source>Under 1F1B, which stage needs the most memory?</source>
        <extracomment>03-memory.json</extracomment>
        <translation>在 1F1B 下，哪个阶段需要的内存最多？</translation>
    </message>
    <message>
        <source>Its micro-batches have the longest way there and back.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>它的微批次往返的路程最长。</translation>
    </message>
    <message>
        <source>It runs each backward pass right after the forward pass, so it holds only one.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>它在前向之后立刻做反向，所以只保留一个。</translation>
    </message>
    <message>
        <source>That holds for GPipe. Under 1F1B, later stages get their gradients sooner.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>GPipe 才是这样。在 1F1B 下，靠后的阶段更早得到梯度。</translation>
    </message>
    <message>
        <source>The same time in far less memory</source>
        <extracomment>03-memory.json</extracomment>
        <translation>时间不变，内存大减</translation>
    </message>
    <message>
        <source>1F1B has the same bubble as GPipe, but a stage holds at most S micro-batches, however many there are. The first stage holds the most and the last only one: compare their memory bars.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>1F1B 的气泡与 GPipe 相同，但无论有多少微批次，一个阶段最多只保存 S 个。第一个阶段保存得最多，最后一个只保存一个：比较一下它们的内存条。</translation>
    </message>
    <message>
        <source>This plan runs out of memory. Make it fit without slowing the step.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>这个方案内存不够用。请让它放得下，同时不让一步变慢。</translation>
    </message>
    <message>
        <source>GPipe against 1F1B</source>
        <extracomment>03-memory.json</extracomment>
        <translation>GPipe 与 1F1B</translation>
    </message>
    <message>
        <source>The formula is for equal micro-batches under GPipe, with transfers that take no time.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>公式适用于 GPipe 调度下相同的微批次，且传输不耗时。</translation>
    </message>
    <message>
        <source>A sixth shorter</source>
        <extracomment>04-balance.json</extracomment>
        <translation>缩短六分之一</translation>
    </message>
    <message>
        <source>Hardly at all</source>
        <extracomment>04-balance.json</extracomment>
        <translation>几乎不变</translation>
    </message>
    <message>
        <source>Half as long</source>
        <extracomment>04-balance.json</extracomment>
        <translation>缩短一半</translation>
    </message>
    <message>
        <source>Compare the &lt;b&gt;Load&lt;/b&gt; bars in the stage table. Above the graph, switch from &lt;b&gt;Stages&lt;/b&gt; to &lt;b&gt;Time&lt;/b&gt; to see the costly layers.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>比较阶段表中的&lt;b&gt;负载&lt;/b&gt;条。在图的上方把&lt;b&gt;阶段&lt;/b&gt;切换为&lt;b&gt;时间&lt;/b&gt;，就能看出哪些层开销大。</translation>
    </message>
    <message>
        <source>The layers take 54 ms in all, so aim for 18 ms a stage. Both boundaries have to move left.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>各层共需 54 ms，所以目标是每个阶段 18 ms。两条边界都要向左移。</translation>
    </message>
    <message>
        <source>The first micro-batch has to pass through the whole model. Each of the others follows one beat later, and the beat is the time of the slowest stage.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>第一个微批次要走完整个模型。其余的每隔一拍跟上一个，而这一拍就是最慢阶段的耗时。</translation>
    </message>
    <message>
        <source>Layers differ in cost, so equal numbers of layers do not make equal stages.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>各层的开销不同，所以层数相等并不意味着阶段均衡。</translation>
    </message>
    <message>
        <source>One stage still has a larger load than the others, and they wait for it.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>仍有一个阶段的负载大于其他阶段，其他阶段都在等它。</translation>
    </message>
    <message>
        <source>If the fastest stage became twice as fast, how would the step change?</source>
        <extracomment>04-balance.json</extracomment>
        <translation>如果最快的阶段再快一倍，一步的时间会怎样变化？</translation>
    </message>
    <message>
        <source>That would hold if all stages took turns. But they work at once, and wait for the slowest.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>各阶段轮流工作时才是这样。但它们同时工作，并且要等最慢的那个。</translation>
    </message>
    <message>
        <source>Only the first micro-batch gains. All the others follow at the slowest stage&apos;s pace.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>只有第一个微批次受益，其余的都按最慢阶段的节拍跟进。</translation>
    </message>
    <message>
        <source>The slowest stage sets the pace, and it has not changed.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>节拍由最慢的阶段决定，而它没有变。</translation>
    </message>
    <message>
        <source>The slowest stage sets the pace</source>
        <extracomment>04-balance.json</extracomment>
        <translation>最慢的阶段决定节奏</translation>
    </message>
    <message>
        <source>A millisecond in the slowest stage is paid once for every micro-batch. On a real model, &lt;b&gt;Balance&lt;/b&gt; finds such cuts for you; the &lt;b&gt;Cuts&lt;/b&gt; tab shows how.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>最慢阶段多花的每一毫秒，每个微批次都要付出一次。对于真实的模型，&lt;b&gt;均衡&lt;/b&gt;会替你找到这样的切分；&lt;b&gt;切分&lt;/b&gt;页展示了它的做法。</translation>
    </message>
    <message>
        <source>Drag the two boundaries in the graph until no stage holds up the others.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>拖动图中的两条边界，直到没有哪个阶段拖累其他阶段。</translation>
    </message>
    <message>
        <source>Balancing stages</source>
        <extracomment>04-balance.json</extracomment>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>The formula is for equal micro-batches, and for messages that each have the link to themselves.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>公式适用于相同的微批次，且每条消息独占链路。</translation>
    </message>
    <message>
        <source>One</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>一个</translation>
    </message>
    <message>
        <source>Two</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>两个</translation>
    </message>
    <message>
        <source>Three</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>三个</translation>
    </message>
    <message>
        <source>The edges show the sizes of the tensors. Click the boundary to list those that cross it.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>边上标有张量的大小。单击边界可列出跨过它的张量。</translation>
    </message>
    <message>
        <source>Cut each branch where its tensor is smallest: drag upper3 into stage 0 and lower2 into stage 1.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>在每个分支张量最小的地方切分：把 upper3 拖入阶段 0，把 lower2 拖入阶段 1。</translation>
    </message>
    <message>
        <source>The antichain is {upper3, lower1}, so the cut has a step. Yet three tensors cross: the skip connection adds the output of stem, which is now most of what is sent. The &lt;b&gt;Cuts&lt;/b&gt; tab shows all the cuts of this graph.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>反链是 {upper3, lower1}，所以切分线有一个台阶。但跨越它的张量有三个：跳跃连接还带上了 stem 的输出，它现在占了传输量的大部分。&lt;b&gt;切分&lt;/b&gt;页列出了这张图的所有切分。</translation>
    </message>
    <message>
        <source>Streams help until the device is full, and after that they only cost. On a real model the planner weighs all of these choices together: open an example, and press &lt;b&gt;Auto-Plan&lt;/b&gt;.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>设备被填满之前，流都有帮助；之后就只有开销。对真实模型，规划器会综合权衡所有这些选择：打开一个示例，按&lt;b&gt;自动规划&lt;/b&gt;。</translation>
    </message>
    <message>
        <source>The formula is for one stage. It leaves out the inputs that the layers keep.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>公式针对单个阶段，没有计入各层保留的输入。</translation>
    </message>
    <message>
        <source>Nothing</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>不增加</translation>
    </message>
    <message>
        <source>A third</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>三分之一</translation>
    </message>
    <message>
        <source>It doubles</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>增加一倍</translation>
    </message>
    <message>
        <source>Only one part of the stack grows and shrinks during the step. It is the largest.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>堆叠图中只有一部分在一步之内有涨有落，而且它最大。</translation>
    </message>
    <message>
        <source>Tick &lt;b&gt;Recompute&lt;/b&gt; in the stage table.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>在阶段表中勾选&lt;b&gt;重计算&lt;/b&gt;。</translation>
    </message>
    <message>
        <source>A device holds weights, gradients, optimizer state and &lt;i&gt;activations&lt;/i&gt;. The stack under the timeline shows all four.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>设备上存放着权重、梯度、优化器状态和&lt;i&gt;激活&lt;/i&gt;。时间线下方的堆叠图显示了这四项。</translation>
    </message>
    <message>
        <source>With &lt;i&gt;recomputation&lt;/i&gt;, a layer keeps only its input, and runs its forward pass again when the backward pass needs the rest.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>使用&lt;i&gt;重计算&lt;/i&gt;时，每层只保留输入，等反向需要其余内容时再做一次前向。</translation>
    </message>
    <message>
        <source>The activations of all layers are still held at once.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>所有层的激活仍然同时保留着。</translation>
    </message>
    <message>
        <source>The backward pass takes twice as long as the forward pass. What does recomputing every layer add to the step?</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>反向耗时是前向的两倍。重计算每一层会让一步增加多少？</translation>
    </message>
    <message>
        <source>The forward pass runs a second time.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>前向要再做一次。</translation>
    </message>
    <message>
        <source>One more forward pass, on top of three parts.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>在三份工作之上再加一次前向。</translation>
    </message>
    <message>
        <source>Only the forward pass is repeated, and it is a third of the work.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>只有前向被重复，而它占工作量的三分之一。</translation>
    </message>
    <message>
        <source>Activations, and recomputing them</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>激活及其重计算</translation>
    </message>
    <message>
        <source>Only one layer&apos;s activations now exist at a time, for a step that is a third longer. On a real model, the planner recomputes only as many blocks as it must.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>现在同一时刻只存在一层的激活，代价是一步长了三分之一。对真实模型，规划器只重计算必需的那些块。</translation>
    </message>
    <message>
        <source>One long sample does not fit this device of 8 GiB, and cannot be divided. Make it fit.</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>一个长样本放不进这台 8 GiB 的设备，而且无法再分。想办法放下它。</translation>
    </message>
    <message>
        <source>What fills the memory</source>
        <extracomment>10-recomputation.json</extracomment>
        <translation>内存里装了什么</translation>
    </message>
    <message>
        <source>The formula is for a group within one node. Between nodes, the network sets the pace.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>公式针对位于同一节点内的组。跨节点时，速度由网络决定。</translation>
    </message>
    <message>
        <source>A little faster</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>稍快一些</translation>
    </message>
    <message>
        <source>The grey row under the passes shows the sums.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>计算下方的灰色一行就是求和。</translation>
    </message>
    <message>
        <source>Open the &lt;b&gt;Devices&lt;/b&gt; tab. How large can a group be and stay in one node?</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>打开&lt;b&gt;设备&lt;/b&gt;页。一个组最多能有多大，才不会超出一个节点？</translation>
    </message>
    <message>
        <source>With &lt;i&gt;tensor parallelism&lt;/i&gt;, G devices each hold a slice of every layer, and compute their part of its output. There is no bubble.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>使用&lt;i&gt;张量并行&lt;/i&gt;时，G 台设备各持有每一层的一片，并计算输出中属于自己的部分。这里没有气泡。</translation>
    </message>
    <message>
        <source>But they must sum their parts after every layer, in both passes. That needs a fast link. Here four devices share a node, and the network between nodes is slow.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>但每层之后它们都要对各自的部分求和，前向和反向都是如此。这需要很快的链路。这里四台设备同属一个节点，而节点之间的网络很慢。</translation>
    </message>
    <message>
        <source>Either each device still computes too much, or the sums cross the network.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>要么每台设备的计算量仍然太大，要么求和跨越了网络。</translation>
    </message>
    <message>
        <source>Will eight devices be faster than four?</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>八台设备会比四台更快吗？</translation>
    </message>
    <message>
        <source>Each computes half as much, but every sum then crosses the slow network.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>每台的计算量减半，但每次求和都要跨越缓慢的网络。</translation>
    </message>
    <message>
        <source>The network is sixteen times slower than the link, and every layer waits for it.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>网络比链路慢十六倍，而每一层都要等它。</translation>
    </message>
    <message>
        <source>The sums cross the network, which costs more than the passes gain.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>求和要跨越网络，代价超过了计算上的收益。</translation>
    </message>
    <message>
        <source>Several devices share each layer</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>多台设备分担每一层</translation>
    </message>
    <message>
        <source>Four devices take a third of the time, not a quarter. Try eight: every sum then crosses the network. So large models use tensor parallelism within a node, and a pipeline between nodes.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>四台设备用时是三分之一，而不是四分之一。试试八台：每次求和都要跨越网络。所以大模型在节点内用张量并行，在节点间用流水线。</translation>
    </message>
    <message>
        <source>Set &lt;b&gt;Tensor parallel&lt;/b&gt; to 2, 4 or 8, for the shortest step.</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>把&lt;b&gt;张量并行&lt;/b&gt;设为 2、4 或 8，使一步最短。</translation>
    </message>
    <message>
        <source>Tensor parallelism</source>
        <extracomment>11-tensor-parallelism.json</extracomment>
        <translation>张量并行</translation>
    </message>
    <message>
        <source>The formula is for one stage, in which each replica has one micro-batch at a time.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>公式针对单个阶段，其中每个副本一次只处理一个微批次。</translation>
    </message>
    <message>
        <source>An eighth</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>八分之一</translation>
    </message>
    <message>
        <source>Nearly half</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>将近一半</translation>
    </message>
    <message>
        <source>Seven eighths</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>八分之七</translation>
    </message>
    <message>
        <source>Tick &lt;b&gt;Shard the optimizer&lt;/b&gt;, and see which part of the stack shrinks.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>勾选&lt;b&gt;优化器分片&lt;/b&gt;，看看堆叠图的哪一部分变小了。</translation>
    </message>
    <message>
        <source>Weights and gradients alone fill the device. They must be divided too.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>仅权重和梯度就填满了设备，它们也必须分片。</translation>
    </message>
    <message>
        <source>Every replica holds the same weights, gradients and optimizer state. &lt;i&gt;Sharding&lt;/i&gt; gives each a part instead.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>每个副本都存放着相同的权重、梯度和优化器状态。&lt;i&gt;分片&lt;/i&gt;让每个副本只存一部分。</translation>
    </message>
    <message>
        <source>A sharded optimizer (ZeRO-1) divides Adam&apos;s two averages. Sharded weights (FSDP) divide the rest too, and each layer is gathered just before its pass.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>优化器分片（ZeRO-1）划分 Adam 的两个平均值。权重分片（FSDP）把其余的也划分开，每一层在计算前才收集起来。</translation>
    </message>
    <message>
        <source>Each replica still holds all the weights and gradients.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>每个副本仍然存放着全部权重和梯度。</translation>
    </message>
    <message>
        <source>How much of the weights, gradients and optimizer state does a sharded optimizer save on eight replicas?</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>有八个副本时，优化器分片能省下权重、梯度和优化器状态总量的多少？</translation>
    </message>
    <message>
        <source>Each replica keeps an eighth of the optimizer state, and saves the other seven.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>每个副本保留八分之一的优化器状态，省下的是另外七份。</translation>
    </message>
    <message>
        <source>Seven eighths of the optimizer state, which is half of the total.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>省下优化器状态的八分之七，而它占总量的一半。</translation>
    </message>
    <message>
        <source>That holds for the optimizer state. Weights and gradients stay whole.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>对优化器状态是这样。权重和梯度仍然是完整的。</translation>
    </message>
    <message>
        <source>Replicas divide what they all hold</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>副本分摊共有的内容</translation>
    </message>
    <message>
        <source>Each device now holds an eighth of everything, and room for two gathered layers. The price is in the timeline: every pass waits for weights from the others.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>现在每台设备只存放所有内容的八分之一，外加两层收集空间。代价就在时间线上：每次计算都要等别处的权重。</translation>
    </message>
    <message>
        <source>Eight replicas of this model do not fit devices of 8 GiB. Make them fit.</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>这个模型的八个副本放不进 8 GiB 的设备。想办法放下它们。</translation>
    </message>
    <message>
        <source>Sharding</source>
        <extracomment>12-sharding.json</extracomment>
        <translation>分片</translation>
    </message>
    <message>
        <source>Each branch of a graph can be cut in a place of its own. The last nodes before the cut form an &lt;i&gt;antichain&lt;/i&gt;: none depends on another.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>图的每条分支都可以在各自的位置切开。切分之前的最后那些节点构成一条&lt;b&gt;反链&lt;/b&gt;：它们互不依赖。</translation>
    </message>
    <message>
        <source>Every tensor that is read beyond the cut is sent, and its gradient comes back. That includes a &lt;i&gt;skip connection&lt;/i&gt;, like the one from stem to add.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>凡是在切分之后被读取的张量都要发送，其梯度还要传回。&lt;b&gt;跳跃连接&lt;/b&gt;也不例外，例如从 stem 到 add 的那条。</translation>
    </message>
    <message>
        <source>A large tensor still crosses, or the stages are uneven. No straight cut avoids both.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>仍有大张量跨越边界，或者阶段不均衡。任何笔直的切分都无法同时避免两者。</translation>
    </message>
    <message>
        <source>How many tensors cross the boundary now?</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>现在有几个张量跨越边界？</translation>
    </message>
    <message>
        <source>That holds for a chain. Here each branch sends its own.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>链式模型才是这样。这里每个分支都要发送自己的张量。</translation>
    </message>
    <message>
        <source>Those are the branches. But add also reads the output of stem.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>那是两个分支。但 add 还要读取 stem 的输出。</translation>
    </message>
    <message>
        <source>One from each branch, and the skip connection.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>每个分支一个，再加上跳跃连接。</translation>
    </message>
    <message>
        <source>Where to cut a graph with branches</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>带分支的图该在哪里切</translation>
    </message>
    <message>
        <source>The link is slow. Drag nodes across the boundary to send less, and keep the stages balanced.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>链路很慢。把节点拖过边界以减少发送量，同时保持各阶段均衡。</translation>
    </message>
    <message>
        <source>Antichains and skip connections</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>反链与跳跃连接</translation>
    </message>
    <message>
        <source>The formula needs equal stages, and the same number of them on every device: two under zb-v.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>公式要求各阶段相同，且每台设备上的阶段数相同：zb-v 下为两个。</translation>
    </message>
    <message>
        <source>Forward</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>前向</translation>
    </message>
    <message>
        <source>Input gradient</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>输入梯度</translation>
    </message>
    <message>
        <source>Weight gradient</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>权重梯度</translation>
    </message>
    <message>
        <source>With interleaved, each device has two stages and waits half as long. With zb-h1, the weight gradients fill the gaps. Neither is enough alone.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>interleaved 让每台设备有两个阶段，等待时间减半；zb-h1 用权重梯度填补空隙。单靠哪一个都不够。</translation>
    </message>
    <message>
        <source>zb-v does both: it lays its stages down the devices and up again, like a V.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>zb-v 两者兼备：它把阶段沿设备顺排下去再折返回来，形如字母 V。</translation>
    </message>
    <message>
        <source>With &lt;i&gt;interleaving&lt;/i&gt;, several short stages take turns on each device, so the pipeline fills sooner.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>&lt;b&gt;交错&lt;/b&gt;调度让多个较短的阶段轮流使用每台设备，流水线因此填充得更快。</translation>
    </message>
    <message>
        <source>&lt;i&gt;Zero-bubble&lt;/i&gt; schedules split the backward pass. The previous stage waits only for the input gradient, so the weight gradient can be put off into a gap.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>&lt;b&gt;零气泡&lt;/b&gt;调度把反向传播一分为二。前一阶段只需等待输入梯度，所以权重梯度可以推迟到空隙里去算。</translation>
    </message>
    <message>
        <source>Devices still wait for too long while the pipeline fills and drains.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>流水线填充和排空时，设备等待得仍然太久。</translation>
    </message>
    <message>
        <source>Which pass can be put off without holding up another stage?</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>哪种计算可以推迟而不耽误其他阶段？</translation>
    </message>
    <message>
        <source>The next stage waits for its output.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>下一个阶段在等它的输出。</translation>
    </message>
    <message>
        <source>The previous stage waits for it.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>前一个阶段在等它。</translation>
    </message>
    <message>
        <source>Only the update at the end of the step needs it.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>只有一步末尾的更新才需要它。</translation>
    </message>
    <message>
        <source>Schedules that fill the gaps</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>填补空隙的调度</translation>
    </message>
    <message>
        <source>The two ideas together leave only the wait for the very first forward pass. The price is twice as many stages, and so twice the transfers, which cost nothing here but do on a slow link.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>两个办法合用之后，只剩下等待第一次前向传播的时间。代价是阶段多了一倍，传输也随之加倍：这里传输不耗时，在慢速链路上却不然。</translation>
    </message>
    <message>
        <source>Shrink the bubble without more micro-batches. Try each &lt;b&gt;Schedule&lt;/b&gt;, and see how the formula changes.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>不增加微批次，把气泡缩小。逐个尝试各种&lt;b&gt;调度&lt;/b&gt;，看看公式如何变化。</translation>
    </message>
    <message>
        <source>Interleaving and zero bubble</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>交错与零气泡</translation>
    </message>
    <message>
        <source>The formula is for one stage whose replicas get equal numbers of micro-batches, so R must divide M.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>公式适用于单个阶段，且各副本分到的微批次一样多，所以 R 必须整除 M。</translation>
    </message>
    <message>
        <source>Over a third as long</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>三分之一多一点</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Replicas&lt;/b&gt; to 4. The passes take a quarter of the time, but a reduction appears at the end of the timeline.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>把&lt;b&gt;副本&lt;/b&gt;数调到 4。传播只需四分之一的时间，但时间线末尾多出了一段归约。</translation>
    </message>
    <message>
        <source>Tick &lt;b&gt;Overlap all-reduce&lt;/b&gt;.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>勾选&lt;b&gt;全归约与计算重叠&lt;/b&gt;。</translation>
    </message>
    <message>
        <source>&lt;i&gt;Replicas&lt;/i&gt; of a stage share the micro-batches. Before the update they sum their gradients around a ring, which takes the time r.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>一个阶段的多个&lt;b&gt;副本&lt;/b&gt;分担各微批次。更新之前，它们要沿着一个环把梯度求和（归约），耗时为 r。</translation>
    </message>
    <message>
        <source>The last layers&apos; gradients are ready first. Sent in &lt;i&gt;buckets&lt;/i&gt;, they can travel while the others are computed.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>最后几层的梯度最先算好。把梯度分&lt;b&gt;桶&lt;/b&gt;发送，就能一边传输一边计算其余的梯度。</translation>
    </message>
    <message>
        <source>Either devices are idle, or the all-reduce starts only after the last pass.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>要么有设备空闲，要么全归约在最后一次计算之后才开始。</translation>
    </message>
    <message>
        <source>With four replicas and no overlap, how long will a step take?</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>有四个副本且不重叠时，一步需要多长时间？</translation>
    </message>
    <message>
        <source>The passes do. But the replicas must then sum their gradients.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>计算确实如此。但副本随后还要对梯度求和。</translation>
    </message>
    <message>
        <source>A quarter for the passes, and then the all-reduce.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>计算用四分之一，然后还有全归约。</translation>
    </message>
    <message>
        <source>Each replica takes only its own micro-batches.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>每个副本只处理自己的微批次。</translation>
    </message>
    <message>
        <source>Hiding the price of data parallelism</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>隐藏数据并行的代价</translation>
    </message>
    <message>
        <source>The reduction now starts as soon as the first bucket is ready, and half of it hides behind the weight gradients. It grows with the weights, not the batch, so large models on slow links do better in a pipeline.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>现在第一个桶一算好，归约就开始，其中一半被权重梯度的计算掩盖了。归约的开销随权重而不随批次增长，所以慢速链路上的大模型更适合用流水线。</translation>
    </message>
    <message>
        <source>Put all four devices to work on this one stage, and then hide what you can of the reduction.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>让四台设备都来运行这一个阶段，再尽量把归约的时间隐藏起来。</translation>
    </message>
    <message>
        <source>Replicas and gradient overlap</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>副本与梯度重叠</translation>
    </message>
    <message>
        <source>The formula is exact for equal stages that do not overfill the device. Otherwise it is only a lower bound.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>各阶段相同且没有超出设备的容量时，公式是精确的；否则它只是一个下界。</translation>
    </message>
    <message>
        <source>Not at all</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>不会更快</translation>
    </message>
    <message>
        <source>Four times</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>四倍</translation>
    </message>
    <message>
        <source>Eight times</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>八倍</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Stages&lt;/b&gt;, and leave &lt;b&gt;Devices&lt;/b&gt; at 1. The timeline gets a row for each stream.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>调高&lt;b&gt;阶段&lt;/b&gt;数，&lt;b&gt;设备&lt;/b&gt;数保持为 1。时间线上每个流各占一行。</translation>
    </message>
    <message>
        <source>One stream fills a quarter of the device. How many fill all of it?</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>一个流占用设备的四分之一。几个流才能把它填满？</translation>
    </message>
    <message>
        <source>Small layers cannot fill a large GPU: here each uses a quarter of it. A &lt;i&gt;stream&lt;/i&gt; is a queue of work, and a device runs several streams at once as far as it has room.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>较小的层填不满一块大 GPU：这里每层只用到四分之一。&lt;b&gt;流&lt;/b&gt;是一个任务队列，只要还有余力，设备就能同时运行多个流。</translation>
    </message>
    <message>
        <source>Stages that share a device each get a stream, which makes a pipeline inside the device.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>共用一台设备的阶段各有一个流，于是在设备内部形成一条流水线。</translation>
    </message>
    <message>
        <source>Part of the device is still idle.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>设备仍有一部分空闲。</translation>
    </message>
    <message>
        <source>Each layer fills a quarter of the device. At best, how much faster can streams make it?</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>每层只占设备的四分之一。流最多能让它快多少？</translation>
    </message>
    <message>
        <source>Three quarters of the device are idle, and other streams can use them.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>设备有四分之三空闲，其他流可以利用它们。</translation>
    </message>
    <message>
        <source>Four streams fill the device, and more only share it.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>四个流就填满了设备，再多只能分享它。</translation>
    </message>
    <message>
        <source>There are eight layers, but the device is full with four.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>虽然有八层，但四个流就已填满设备。</translation>
    </message>
    <message>
        <source>A pipeline on a single GPU</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>单块 GPU 上的流水线</translation>
    </message>
    <message>
        <source>Four streams fill the device. Try eight: the pipeline fills a little sooner, but the passes slow each other down, and no number of streams gets below M × u × t.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>四个流就填满了设备。试试八个：流水线填充得稍快一些，但各次传播会互相拖慢，再多的流也无法低于 M × u × t。</translation>
    </message>
    <message>
        <source>Speed up the step on this one device.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>只用这一台设备，让一步更快。</translation>
    </message>
    <message>
        <source>Streams within a device</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>设备内的流</translation>
    </message>
    <message>
        <source>The formula is for one stage whose streams get equal parts, so K must divide the 60 samples of a micro-batch.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>公式适用于单个阶段，且各流分到的样本一样多，所以 K 必须整除一个微批次的 60 个样本。</translation>
    </message>
    <message>
        <source>Twice as fast</source>
        <extracomment>09-layer-streams.json
----------
11-tensor-parallelism.json</extracomment>
        <translation>快一倍</translation>
    </message>
    <message>
        <source>The same</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>一样快</translation>
    </message>
    <message>
        <source>Slower</source>
        <extracomment>09-layer-streams.json
----------
11-tensor-parallelism.json</extracomment>
        <translation>更慢</translation>
    </message>
    <message>
        <source>Click the number under &lt;b&gt;Streams&lt;/b&gt; in the stage table, and change it.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>单击阶段表中&lt;b&gt;流&lt;/b&gt;一列的数字并修改它。</translation>
    </message>
    <message>
        <source>The first term stops falling where 1 / K reaches u. The second keeps growing.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>1 / K 降到 u 之后，第一项不再减小，第二项却继续增大。</translation>
    </message>
    <message>
        <source>There is another way to fill a device: split each layer&apos;s samples over several &lt;i&gt;layer streams&lt;/i&gt;. That needs no pipeline, and so has no bubble.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>填满设备还有另一个办法：把每层的样本分给多个&lt;b&gt;层内流&lt;/b&gt;。这不需要流水线，因此也没有气泡。</translation>
    </message>
    <message>
        <source>But every pass then has to hand out its parts and wait for them all, and that costs time for each stream.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>但这样一来，每次传播都要分发各个部分并等它们全部完成，每个流都会带来开销。</translation>
    </message>
    <message>
        <source>With too few streams the device is partly idle, and with too many the forks add up.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>流太少，设备部分空闲；流太多，分叉的开销会累积。</translation>
    </message>
    <message>
        <source>Will eight streams be faster than four?</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>八个流会比四个更快吗？</translation>
    </message>
    <message>
        <source>Four already fill the device, so more have nothing to run on.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>四个就已填满设备，再多也没有地方运行。</translation>
    </message>
    <message>
        <source>The passes take as long, but every stream adds a fork.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>计算用时不变，但每个流都多一次分叉。</translation>
    </message>
    <message>
        <source>The device is full with four, and every further stream adds a fork.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>四个流已填满设备，每多一个流就多一次分叉。</translation>
    </message>
    <message>
        <source>When more streams stop helping</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>流多到何时不再有用</translation>
    </message>
    <message>
        <source>Find the best number of streams for this stage.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>为这个阶段找出最合适的流数。</translation>
    </message>
    <message>
        <source>Streams within a layer</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>层内的流</translation>
    </message>
</context>
<context>
    <name>Memory</name>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Gradients</source>
        <translation>梯度</translation>
    </message>
    <message>
        <source>Optimizer</source>
        <translation>优化器</translation>
    </message>
    <message>
        <source>Copies of weights</source>
        <translation>权重副本</translation>
    </message>
    <message>
        <source>Activations</source>
        <translation>激活</translation>
    </message>
    <message>
        <source>%1: %2</source>
        <translation>%1：%2</translation>
    </message>
</context>
<context>
    <name>Mentions</name>
    <message>
        <source>on</source>
        <translation>开</translation>
    </message>
    <message>
        <source>off</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>%1: %2</source>
        <translation>%1：%2</translation>
    </message>
    <message>
        <source>“%1”</source>
        <translation>“%1”</translation>
    </message>
    <message>
        <source>Change “%1”</source>
        <translation>更改“%1”</translation>
    </message>
</context>
<context>
    <name>Messages</name>
    <message>
        <source>stagecraft was ended by signal {}. {}</source>
        <translation>stagecraft 被信号 {} 终止。{}</translation>
    </message>
    <message>
        <source>stagecraft exited with status {}. {}</source>
        <translation>stagecraft 以状态 {} 退出。{}</translation>
    </message>
    <message>
        <source>{}: is a machine file. Give a model, and this file with @machine.</source>
        <translation>{}：是机器文件。请给出模型，并通过@machine指定此文件。</translation>
    </message>
    <message>
        <source>{}: is not a model, plan or profile. Give a .pt2 from torch.export.save, or a file that Stagecraft saved.</source>
        <translation>{}：不是模型、方案或性能剖析文件。请给出 torch.export.save 生成的 .pt2，或 Stagecraft 保存的文件。</translation>
    </message>
    <message>
        <source>The model depends on its length, so all samples are padded alike.</source>
        <translation>模型的结果与长度有关，因此所有样本都填充到相同长度。</translation>
    </message>
    <message>
        <source>The model&apos;s LayerDrop is off: every layer runs in every step.</source>
        <translation>模型的 LayerDrop 已关闭：每一步都会运行所有层。</translation>
    </message>
    <message>
        <source>{}: torch.export cannot trace it: {}.</source>
        <translation>{}：torch.export 无法跟踪该模型：{}。</translation>
    </message>
    <message>
        <source>{}: needs its padding on the left, which Stagecraft does not do.</source>
        <translation>{}：需要在左侧填充，Stagecraft 不支持。</translation>
    </message>
    <message>
        <source>{}: its image processor does more than resize, crop and normalise. Give @data as a .safetensors file of pixel_values and labels.</source>
        <translation>{}：其图像处理器不只是缩放、裁剪和归一化。请将 @data 设为含 pixel_values 和 labels 的 .safetensors 文件。</translation>
    </message>
    <message>
        <source>{}: is quantised, and cannot be trained. Give its unquantised version.</source>
        <translation>{}：已量化，无法训练。请提供未量化的版本。</translation>
    </message>
    <message>
        <source>{}: Transformers {} has no architecture &apos;{}&apos;, and Stagecraft never runs a model&apos;s own code. Upgrade Transformers, or load the model yourself and give it to stagecraft.export.</source>
        <translation>{}：Transformers {} 没有“{}”架构，而 Stagecraft 从不运行模型自带的代码。请升级 Transformers，或自行加载模型后交给 stagecraft.export。</translation>
    </message>
    <message>
        <source>{}: is no language model or image classifier. Give @data as a .safetensors file of its inputs and labels.</source>
        <translation>{}：既不是语言模型也不是图像分类器。请将 @data 设为含其输入和标签的 .safetensors 文件。</translation>
    </message>
    <message>
        <source>{}: Transformers has no {} head for it. Give another @task or model.</source>
        <translation>{}：Transformers 没有适用于它的 {} 头。请更换 @task 或模型。</translation>
    </message>
    <message>
        <source>{}: has no tokenizer. Save one into its folder, or give @data as a .safetensors file of input_ids and labels.</source>
        <translation>{}：没有分词器。请在其文件夹中保存一个，或将 @data 设为含 input_ids 和 labels 的 .safetensors 文件。</translation>
    </message>
    <message>
        <source>{}: its tokenizer cannot be read: {}.</source>
        <translation>{}：无法读取其分词器：{}。</translation>
    </message>
    <message>
        <source>{}: has the columns {}. Give the one to read as @text-column.</source>
        <translation>{}：含有列 {}。请用 @text-column 指定要读取的列。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; has no {} to fill in. Add one.</source>
        <translation>“{}”中没有可填空的 {}。请添加一个。</translation>
    </message>
    <message>
        <source>A prompt has {} token(s). Give one of 1 to {}.</source>
        <translation>提示有 {} 个词元。请提供 1 到 {} 个词元的提示。</translation>
    </message>
    <message>
        <source>@data {}: has no text. Give one on each line or row.</source>
        <translation>@data {}：没有文本。请每行提供一条。</translation>
    </message>
    <message>
        <source>Hugging Face models need a package that {} lacks: {}. Install it with `{} -m pip install {}`, or set STAGECRAFT_PYTHON to another interpreter.</source>
        <translation>Hugging Face 模型需要 {} 缺少的一个包：{}。请用 `{} -m pip install {}` 安装，或将 STAGECRAFT_PYTHON 设为其他解释器。</translation>
    </message>
    <message>
        <source>{}: {}{}.</source>
        <translation>{}：{}{}。</translation>
    </message>
    <message>
        <source>{}: is not JSON: {}. Fix or copy it again.</source>
        <translation>{}：不是 JSON：{}。请修正或重新复制。</translation>
    </message>
    <message>
        <source>{}: is no file or folder here, and the Hugging Face Hub does not give it: {}. Check the name and the connection. For a private or gated model, run `hf auth login`.</source>
        <translation>{}：本机没有此文件或文件夹，也无法从 Hugging Face Hub 获取：{}。请检查名称和网络连接。私有或受限模型请先运行 `hf auth login`。</translation>
    </message>
    <message>
        <source>{}: has no config.json, so it is no model of Transformers or timm.</source>
        <translation>{}：没有 config.json，因此不是 Transformers 或 timm 的模型。</translation>
    </message>
    <message>
        <source>{}: has no model.safetensors or pytorch_model.bin. Give another model, or its config.json to start from random weights.</source>
        <translation>{}：没有 model.safetensors 或 pytorch_model.bin。请更换模型，或提供其 config.json 以从随机权重开始。</translation>
    </message>
    <message>
        <source>{}: its image processor sets @image-size, @mean and @std. Leave them out.</source>
        <translation>{}：@image-size、@mean 和 @std 由其图像处理器决定。请不要设置。</translation>
    </message>
    <message>
        <source>{}: does not take RGB images. Give @data as a .safetensors file.</source>
        <translation>{}：不接受 RGB 图像。请将 @data 设为 .safetensors 文件。</translation>
    </message>
    <message>
        <source>@sequence-length is {}, but {} takes {} tokens at most.</source>
        <translation>@sequence-length 为 {}，但 {} 最多接受 {} 个词元。</translation>
    </message>
    <message>
        <source>@data {}: has no rows below its header. Add some.</source>
        <translation>@data {}：表头下没有数据行。请添加。</translation>
    </message>
    <message>
        <source>@data {}: is plain text, which has no columns. Give a table.</source>
        <translation>@data {}：是纯文本，没有列。请提供表格。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the task {} of {}. Classifiers take texts with labels, and seq2seq models texts with answers. Only causal models take conversations, and masked ones take plain text.</source>
        <translation>@data {}：不适合任务 {}（模型 {}）。分类器需要带标签的文本，seq2seq 模型需要带回答的文本。只有因果模型接受对话，掩码模型只接受纯文本。</translation>
    </message>
    <message>
        <source>@data {}: its folders may be classes. For a classifier, give a table of texts and labels. To learn from the texts alone, give @task=masked-lm.</source>
        <translation>@data {}：其子文件夹可能是类别。要训练分类器，请提供含文本和标签的表格。若只从文本学习，请设置 @task=masked-lm。</translation>
    </message>
    <message>
        <source>The model gets a new head: {}.</source>
        <translation>模型将使用新的头：{}。</translation>
    </message>
    <message>
        <source>{}: its weights lack &apos;{}&apos;, or have it in another size than its config.json. Save or copy it again.</source>
        <translation>{}：其权重缺少“{}”，或其大小与 config.json 不符。请重新保存或复制。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; is not a list of messages with a role and a text.</source>
        <translation>{}：“{}”不是由角色和文本组成的消息列表。</translation>
    </message>
    <message>
        <source>{}: is a conversation, but the model has no chat template. Give a chat model, or prompts and completions.</source>
        <translation>{}：是对话，但模型没有对话模板。请提供对话模型，或提供提示和补全。</translation>
    </message>
    <message>
        <source>{}: the model&apos;s chat template refuses it: {}.</source>
        <translation>{}：模型的对话模板拒绝了它：{}。</translation>
    </message>
    <message>
        <source>{}: the model&apos;s chat template changes an answer, so it cannot be found.</source>
        <translation>{}：模型的对话模板改写了回答，因此无法定位。</translation>
    </message>
    <message>
        <source>{}: has no column &apos;{}&apos;. Its columns are: {}.</source>
        <translation>{}：没有“{}”列。现有的列：{}。</translation>
    </message>
    <message>
        <source>{}: its first row names the columns {}, and it is not plain which to use. Give @text-column, with @label-column for a classifier or @answer-column for answers.</source>
        <translation>{}：第一行给出的列为 {}，无法确定使用哪些。请设置 @text-column，分类器再加 @label-column，问答再加 @answer-column。</translation>
    </message>
    <message>
        <source>{}: has nothing in the column &apos;{}&apos;. Fill it in, or remove the row.</source>
        <translation>{}：“{}”列为空。请补全或删除该行。</translation>
    </message>
    <message>
        <source>{}: the column &apos;{}&apos; does not hold a text. Give another @text-column.</source>
        <translation>{}：“{}”列不是文本。请更换 @text-column。</translation>
    </message>
    <message>
        <source>Left out: {} file(s) of the data, such as {}.</source>
        <translation>已略过数据中的 {} 个文件，例如 {}。</translation>
    </message>
    <message>
        <source>@data {}: does not exist. Give a text file, a table, or a folder of them.</source>
        <translation>@data {}：不存在。请提供文本文件、表格或含有它们的文件夹。</translation>
    </message>
    <message>
        <source>@data {}: holds no text, and this model takes text. Give text, CSV, TSV, JSONL or Parquet files.</source>
        <translation>@data {}：不含文本，而此模型需要文本。请提供文本、CSV、TSV、JSONL 或 Parquet 文件。</translation>
    </message>
    <message>
        <source>{}: is not in UTF-8. Save it as UTF-8.</source>
        <translation>{}：不是 UTF-8 编码。请另存为 UTF-8。</translation>
    </message>
    <message>
        <source>{}: has the label &apos;{}&apos;, which the training data lacks.</source>
        <translation>{}：含有训练数据中没有的标签“{}”。</translation>
    </message>
    <message>
        <source>{}: its labels are not {} zeros and ones.</source>
        <translation>{}：其标签不是 {} 个 0 或 1。</translation>
    </message>
    <message>
        <source>{}: its label &apos;{}&apos; is no number, as the others are. Fix it.</source>
        <translation>{}：标签“{}”不是数字，而其他标签是。请修正。</translation>
    </message>
    <message>
        <source>{}: its label &apos;{}&apos; has a decimal comma. Write a point.</source>
        <translation>{}：标签“{}”用逗号作小数点。请改用句点。</translation>
    </message>
    <message>
        <source>{}: the column &apos;{}&apos; has over {} different labels. Give another @label-column.</source>
        <translation>{}：“{}”列有超过 {} 种不同的标签。请更换 @label-column。</translation>
    </message>
    <message>
        <source>@data: a list in &apos;{}&apos; has a label twice. List each once, or give a 0 or 1 for each.</source>
        <translation>@data：“{}”中有列表重复了标签。请每个只列一次，或为每个标签给出 0 或 1。</translation>
    </message>
    <message>
        <source>@data: has the label &apos;{}&apos;, which marks a missing one. Remove those rows.</source>
        <translation>@data：含有表示缺失值的标签“{}”。请删除这些行。</translation>
    </message>
    <message>
        <source>@data: has both the labels &apos;{}&apos; and &apos;{}&apos;. Spell them alike.</source>
        <translation>@data：同时含有标签“{}”和“{}”。请统一写法。</translation>
    </message>
    <message>
        <source>@data: has one label in &apos;{}&apos;, so there is nothing to tell apart. Add others.</source>
        <translation>@data：“{}”中只有一种标签，无从区分。请添加其他标签。</translation>
    </message>
    <message>
        <source>Cut to @sequence-length {}: {} sample(s).</source>
        <translation>已截断到 @sequence-length {}：{} 个样本。</translation>
    </message>
    <message>
        <source>Left out: {} sample(s) with no answer within that length.</source>
        <translation>已略过 {} 个在该长度内没有回答的样本。</translation>
    </message>
    <message>
        <source>The model&apos;s tokenizer has no mask token. Give another @task.</source>
        <translation>模型的分词器没有掩码词元。请更换 @task。</translation>
    </message>
    <message>
        <source>@data {}: does not fill one sample of {} tokens. Give more text, or another @sequence-length.</source>
        <translation>@data {}：不足以填满一个 {} 词元的样本。请提供更多文本，或更改 @sequence-length。</translation>
    </message>
    <message>
        <source>@data {}: no sample has an answer within {} tokens. Add answers, or raise @sequence-length.</source>
        <translation>@data {}：没有样本在 {} 个词元内含有回答。请添加回答，或增大 @sequence-length。</translation>
    </message>
    <message>
        <source>{}: does not have a list of words with one tag for each. Fix that row.</source>
        <translation>{}：不是每个词各带一个标记的词列表。请修正该行。</translation>
    </message>
    <message>
        <source>{}: has two columns named &apos;{}&apos;. Rename one.</source>
        <translation>{}：有两列都名为“{}”。请重命名其中一列。</translation>
    </message>
    <message>
        <source>{}: has a column without a name. Make the columns&apos; names its first line.</source>
        <translation>{}：有一列没有名称。请将列名写在第一行。</translation>
    </message>
    <message>
        <source>{}:{}: has {} field(s), but the header has {}. Put a text that holds the separator in quotes.</source>
        <translation>{}:{}：有 {} 个字段，但表头有 {} 个。含分隔符的文本请加引号。</translation>
    </message>
    <message>
        <source>{}:{}: cannot be read: {}. Write a quote within a quoted text twice.</source>
        <translation>{}:{}：无法读取：{}。引号内的引号请写两次。</translation>
    </message>
    <message>
        <source>{}:{}: is not an object with named columns. Write one for each sample.</source>
        <translation>{}:{}：不是带列名的对象。每个样本请写一个对象。</translation>
    </message>
    <message>
        <source>{}:{}: is not JSON: {}. Fix that line.</source>
        <translation>{}:{}：不是 JSON：{}。请修正该行。</translation>
    </message>
    <message>
        <source>{}:{}: is nested too deeply. Check that line.</source>
        <translation>{}:{}：嵌套过深。请检查该行。</translation>
    </message>
    <message>
        <source>{}: is a JSON list of over 1 GiB. Save it as JSONL, a sample on each line.</source>
        <translation>{}：是超过 1 GiB 的 JSON 列表。请另存为 JSONL，每行一个样本。</translation>
    </message>
    <message>
        <source>{}: cannot be read as Parquet: {}. Save or copy it again.</source>
        <translation>{}：无法按 Parquet 读取：{}。请重新保存或复制。</translation>
    </message>
    <message>
        <source>{}: holds a LoRA adapter. Give its base model, with the run&apos;s @lora and @weights RUN.</source>
        <translation>{}：其中是 LoRA 适配器。请给出其基础模型，并设置该运行的 @lora 和 @weights RUN。</translation>
    </message>
    <message>
        <source>{}: is no file, folder with a config.json, name on the Hub or zoo model. Check the path, or use one of: {}.</source>
        <translation>{}：不是文件、含 config.json 的文件夹、Hub 上的名称或内置模型。请检查路径，或使用以下之一：{}。</translation>
    </message>
    <message>
        <source>{}: its model is another plan. Name a model there.</source>
        <translation>{}：其中的模型又是一个方案。请在其中指定模型。</translation>
    </message>
    <message>
        <source>Use {} micro-batch(es)</source>
        <translation>使用 {} 个微批次</translation>
    </message>
    <message>
        <source>Use the schedule {}</source>
        <translation>使用调度 {}</translation>
    </message>
    <message>
        <source>Balance the stages</source>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>Recompute in every stage</source>
        <translation>所有阶段都重计算</translation>
    </message>
    <message>
        <source>Stop recomputing</source>
        <translation>停用重计算</translation>
    </message>
    <message>
        <source>Recompute on device {}</source>
        <translation>在设备 {} 上重计算</translation>
    </message>
    <message>
        <source>Device {} is predicted to need {} of memory, over the limit of {}.</source>
        <translation>预计设备 {} 需要 {} 内存，超过上限 {}。</translation>
    </message>
    <message>
        <source>Shard the optimizer</source>
        <translation>优化器分片</translation>
    </message>
    <message>
        <source>Shard the weights</source>
        <translation>权重分片</translation>
    </message>
    <message>
        <source>BatchNorm takes its statistics from {} sample(s), the size of a micro-batch. Under {}, accuracy may suffer.</source>
        <translation>BatchNorm 仅根据 {} 个样本（一个微批次）计算统计量。少于 {} 个时，准确率可能下降。</translation>
    </message>
    <message>
        <source>Samples meet in the node &apos;{}&apos;, but only within a micro-batch of {} sample(s), so the loss is not that of the whole batch. @micro-batches 1 gives that.</source>
        <translation>样本在节点“{}”中相互作用，但仅限于含 {} 个样本的微批次内，因此损失不等于整个批次的损失。将@micro-batches设为 1 即可得到后者。</translation>
    </message>
    <message>
        <source>The estimate does not know the cost of {}, and counts one operation for each element of a result. The step may take longer; a profile measures it.</source>
        <translation>估算不知道 {} 的开销，按结果的每个元素一次运算计。实际一步可能更久；性能剖析可以测出。</translation>
    </message>
    <message>
        <source>Use {} device(s)</source>
        <translation>使用 {} 个设备</translation>
    </message>
    <message>
        <source>{} devices share {} core(s), so they cannot all run at once.</source>
        <translation>{} 个设备共用 {} 个核心，无法全部同时运行。</translation>
    </message>
    <message>
        <source>The plan uses {} of the {} devices.</source>
        <translation>方案使用了 {1} 个设备中的 {0} 个。</translation>
    </message>
    <message>
        <source>Only {} of {} replicas get a micro-batch.</source>
        <translation>{1} 个副本中只有 {0} 个分到微批次。</translation>
    </message>
    <message>
        <source>Unpin and balance</source>
        <translation>取消固定并均衡</translation>
    </message>
    <message>
        <source>Stage {} has the largest load. Uneven loads cost {} of the step.</source>
        <translation>阶段 {} 的负载最大。负载不均占一步的 {}。</translation>
    </message>
    <message>
        <source>@framework {} cannot run {}.</source>
        <translation>@framework {} 无法运行{}。</translation>
    </message>
    <message>
        <source>Options cannot express this plan. Save it, and export the script of `stagecraft train PLAN`.</source>
        <translation>选项无法表达此方案。请先保存，再导出 `stagecraft train PLAN` 的脚本。</translation>
    </message>
    <message>
        <source>leaves devices idle</source>
        <translation>让设备空闲</translation>
    </message>
    <message>
        <source>recomputes</source>
        <translation>需要重计算</translation>
    </message>
    <message>
        <source>takes longer for each sample</source>
        <translation>每个样本用时更长</translation>
    </message>
    <message>
        <source>loads its devices unevenly</source>
        <translation>设备负载不均</translation>
    </message>
    <message>
        <source>waits for other stages</source>
        <translation>要等待其他阶段</translation>
    </message>
    <message>
        <source>waits for transfers</source>
        <translation>要等待传输</translation>
    </message>
    <message>
        <source>waits for the all-reduce</source>
        <translation>要等待全归约</translation>
    </message>
    <message>
        <source>waits for the optimizer</source>
        <translation>要等待优化器</translation>
    </message>
    <message>
        <source>waits for data</source>
        <translation>要等待数据</translation>
    </message>
    <message>
        <source>waits for collectives</source>
        <translation>要等待集合通信</translation>
    </message>
    <message>
        <source>tensor parallel {}</source>
        <translation>张量并行 {}</translation>
    </message>
    <message>
        <source>sharded weights</source>
        <translation>权重分片</translation>
    </message>
    <message>
        <source>sharded optimizer</source>
        <translation>优化器分片</translation>
    </message>
    <message>
        <source>{} stage streams</source>
        <translation>{} 个阶段流</translation>
    </message>
    <message>
        <source>{} layer streams</source>
        <translation>{} 个层内流</translation>
    </message>
    <message>
        <source>{} sync streams</source>
        <translation>{} 个同步流</translation>
    </message>
    <message>
        <source>recomputing {} stage(s) selectively</source>
        <translation>选择性重计算 {} 个阶段</translation>
    </message>
    <message>
        <source>recomputing {} stage(s)</source>
        <translation>重计算 {} 个阶段</translation>
    </message>
    <message>
        <source>{} stage(s) x {}</source>
        <translation>{} 个阶段 × {}</translation>
    </message>
    <message>
        <source>{} stage(s)</source>
        <translation>{} 个阶段</translation>
    </message>
    <message>
        <source>{} micro-batch(es)</source>
        <translation>{} 个微批次</translation>
    </message>
    <message>
        <source>needs {} of {}</source>
        <translation>需要 {}，而上限是 {}</translation>
    </message>
    <message>
        <source>{} (+{})</source>
        <translation>{}（+{}）</translation>
    </message>
    <message>
        <source>At {} a step, it beats the next plan that fits ({}) by {}, since that one {}.</source>
        <translation>每步 {}，比次优的可行方案（{}）少用 {} 的时间，因为后者{}。</translation>
    </message>
    <message>
        <source>Another ({}) would take {}, but {}.</source>
        <translation>另一个方案（{}）每步 {}，但{}。</translation>
    </message>
    <message>
        <source>Auto-plan</source>
        <translation>自动规划</translation>
    </message>
    <message>
        <source>The busiest device waits for other stages during {} of the step.</source>
        <translation>最忙的设备有一步的 {} 在等待其他阶段。</translation>
    </message>
    <message>
        <source>Most bytes cross between stages {} and {}. Transfers hold up {} of the step.</source>
        <translation>阶段 {} 与 {} 之间传输的字节最多。传输耽误了一步的 {}。</translation>
    </message>
    <message>
        <source>The all-reduce of gradients holds up {} of the step.</source>
        <translation>梯度的全归约耽误了一步的 {}。</translation>
    </message>
    <message>
        <source>Overlap the all-reduce</source>
        <translation>让全归约与计算重叠</translation>
    </message>
    <message>
        <source>Add a sync stream</source>
        <translation>增加一条同步流</translation>
    </message>
    <message>
        <source>The collectives of tensor parallelism and sharded weights hold up {} of the step.</source>
        <translation>张量并行和权重分片的集合通信占用了一步的 {}。</translation>
    </message>
    <message>
        <source>Updating the weights takes {} of the step. A larger batch would need fewer updates.</source>
        <translation>更新权重占一步的 {}。更大的批次可减少更新次数。</translation>
    </message>
    <message>
        <source>The devices wait for data during {} of the step.</source>
        <translation>设备在一步的 {} 时间里等待数据。</translation>
    </message>
    <message>
        <source>Recomputation saves memory by running forward passes twice.</source>
        <translation>重计算以执行两次前向传播为代价节省内存。</translation>
    </message>
    <message>
        <source>@data {}: is not on this machine, so it cannot be copied.</source>
        <translation>@data {}：不在本机上，无法复制。</translation>
    </message>
    <message>
        <source>{}: has no measured step and profile to correct yet. Train it further.</source>
        <translation>{}：还没有可用于校正的实测步和性能剖析。请继续训练。</translation>
    </message>
    <message>
        <source>{} device(s) cannot be divided into two or more pipelines.</source>
        <translation>{} 个设备无法分成两条或更多流水线。</translation>
    </message>
    <message>
        <source>{} cannot be started: {}.</source>
        <translation>无法启动 {}：{}。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;. Give a number such as 0.001 or 1e-3, with no comma.</source>
        <translation>{}为“{}”。请给出 0.001 或 1e-3 这样的数，不要用逗号。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;. Give a whole number such as 10000 or 1e4.</source>
        <translation>{}为“{}”。请给出 10000 或 1e4 这样的整数。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;. Give a number of bytes, such as 1e9, 10GB or 16GiB.</source>
        <translation>{}为“{}”。请给出字节数，如 1e9、10GB 或 16GiB。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;, which may be bits or bytes. Write Gb/s for bits, or GB/s for bytes.</source>
        <translation>{}为“{}”，可能是比特，也可能是字节。比特请写 Gb/s，字节请写 GB/s。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;. Give bytes or bits a second, such as 1e9, 10GB/s or 25Gb/s.</source>
        <translation>{}为“{}”。请给出每秒字节数或比特数，如 1e9、10GB/s 或 25Gb/s。</translation>
    </message>
    <message>
        <source>{}: cannot be read: {}. As data, give {}, a folder or a file.</source>
        <translation>{}：无法读取：{}。数据可以是 {}、文件夹或文件。</translation>
    </message>
    <message>
        <source>{}: has not been downloaded. Run &apos;stagecraft data get {}&apos;, or give the path of your copy.</source>
        <translation>{}：尚未下载。请运行“stagecraft data get {}”，或给出已有副本的路径。</translation>
    </message>
    <message>
        <source>it holds tokens</source>
        <translation>其中是词元</translation>
    </message>
    <message>
        <source>its values are used as they are, since only uint8 arrays with a class each are prepared as images</source>
        <translation>其数值按原样使用，因为只有每个样本带类别的 uint8 数组才按图像预处理</translation>
    </message>
    <message>
        <source>it holds images</source>
        <translation>其中是图像</translation>
    </message>
    <message>
        <source>its images are generated, and neither normalised nor augmented</source>
        <translation>其图像是生成的，既不归一化也不增强</translation>
    </message>
    <message>
        <source>it is no text, and its samples keep their length</source>
        <translation>它不是文本，样本保持原有长度</translation>
    </message>
    <message>
        <source>it has test data of its own</source>
        <translation>它自带测试数据</translation>
    </message>
    <message>
        <source>that share is less than one sample</source>
        <translation>该比例不足一个样本</translation>
    </message>
    <message>
        <source>{} cannot take effect on {}: {}. Leave it out of the command or the plan.</source>
        <translation>{}对 {} 无效：{}。请从命令或方案中去掉它。</translation>
    </message>
    <message>
        <source>Left out: {} image(s) {}, such as {}.</source>
        <translation>已略过 {} 张{}的图像，如 {}。</translation>
    </message>
    <message>
        <source>in a format that Stagecraft does not read</source>
        <translation>格式不受 Stagecraft 支持</translation>
    </message>
    <message>
        <source>without an image&apos;s extension</source>
        <translation>没有图像扩展名</translation>
    </message>
    <message>
        <source>outside the class folders</source>
        <translation>位于类别文件夹之外</translation>
    </message>
    <message>
        <source>Left out: the images in {}{}, which are neither the training nor the test data.</source>
        <translation>已略过 {}{} 中的图像，它们既不是训练数据，也不是测试数据。</translation>
    </message>
    <message>
        <source> and {} more</source>
        <translation> 及另外 {} 处</translation>
    </message>
    <message>
        <source>{}: is in a format that Stagecraft does not read, like {} image(s) in all. Convert them to JPEG or PNG, or remove them.</source>
        <translation>{}：格式不受 Stagecraft 支持，这样的图像共有 {} 张。请将其转换为 JPEG 或 PNG，或将其移除。</translation>
    </message>
    <message>
        <source>The data has no test or val folder with classes. To evaluate, hold some out: @test-share=0.1.</source>
        <translation>数据中没有含类别的 test 或 val 文件夹。如需评估，请留出一部分：@test-share=0.1。</translation>
    </message>
    <message>
        <source>The data has one class, &apos;{}&apos;, so there is nothing to tell apart. Give the folder that has one for each class.</source>
        <translation>数据只有一个类别“{}”，无从区分。请给出每个类别各有一个子文件夹的文件夹。</translation>
    </message>
    <message>
        <source>{}: of {} images tried, none can be read. The last was {}</source>
        <translation>{}：尝试了 {} 张图像，均无法读取。最后一张是 {}</translation>
    </message>
    <message>
        <source>&apos;{}&apos; and &apos;{}&apos; are taken for classes, although they hold folders of the same names. If they are splits, rename them to &apos;train&apos; and &apos;test&apos;.</source>
        <translation>“{}”和“{}”被视为类别，尽管其中有同名的子文件夹。如果它们是数据划分，请重命名为“train”和“test”。</translation>
    </message>
    <message>
        <source>{}: has the class &apos;{}&apos;, which the training data lacks. Rename or remove it.</source>
        <translation>{}：含有训练数据中没有的类别“{}”。请将其重命名或移除。</translation>
    </message>
    <message>
        <source>{}: has no class folders. Put each class&apos;s images in a folder of its own, as in train/cat/1.jpg.</source>
        <translation>{}：没有类别文件夹。请把每个类别的图像放入各自的文件夹，如 train/cat/1.jpg。</translation>
    </message>
    <message>
        <source>{}: has no images. Add some, or remove the folder if it is no class.</source>
        <translation>{}：没有图像。请添加图像；若它不是类别，请移除该文件夹。</translation>
    </message>
    <message>
        <source>{}: has images of {}x{} pixels, over the limit of {} million. Shrink them.</source>
        <translation>{}：含有 {}x{} 像素的图像，超过 {} 百万像素的上限。请缩小它们。</translation>
    </message>
    <message>
        <source>{}: cannot be scaled to {}, over the limit of {} a side. Use smaller images for the model.</source>
        <translation>{}：无法缩放到 {}，超过每边 {} 的上限。请为模型使用更小的图像。</translation>
    </message>
    <message>
        <source>{} has {} values, but the model takes images of {} channel(s). Give one value, or one for each channel.</source>
        <translation>{}有 {} 个值，但模型接受 {} 个通道的图像。请给出一个值，或每个通道一个值。</translation>
    </message>
    <message>
        <source>{}: both &apos;{}&apos; and &apos;{}&apos; seem to hold training data. Rename the one to train on to &apos;train&apos;.</source>
        <translation>{}：“{}”和“{}”似乎都是训练数据。请将用于训练的那个重命名为“train”。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; and &apos;{}&apos; hold folders of the same names, so they may be splits, not classes. Give the one to train on as @data, or call them &apos;train&apos; and &apos;test&apos;. If they are classes, move them into a folder &apos;train&apos;.</source>
        <translation>{}：“{}”和“{}”含有同名的子文件夹，可能是数据划分而非类别。请将用于训练的那个作为@data，或把它们命名为“train”和“test”。若确为类别，请将它们移入文件夹“train”。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; is a data set of its own, with &apos;{}&apos; and &apos;{}&apos;, and no class. Give {} as @data.</source>
        <translation>{}：“{}”本身是一个数据集（含“{}”和“{}”），不是类别。请将 {} 作为@data。</translation>
    </message>
    <message>
        <source>{}: the class &apos;{}&apos; is divided into training and test folders, but &apos;{}&apos; is not. Divide all classes or none.</source>
        <translation>{}：类别“{}”分成了训练和测试文件夹，而“{}”没有。请全部划分，或都不划分。</translation>
    </message>
    <message>
        <source>A batch of {} samples is too small. Give @batch 1 or more.</source>
        <translation>{} 个样本的批次太小。@batch至少为 1。</translation>
    </message>
    <message>
        <source>The data has no test samples. Add some.</source>
        <translation>数据中没有测试样本。请添加。</translation>
    </message>
    <message>
        <source>The data has no training samples. Add some.</source>
        <translation>数据中没有训练样本。请添加。</translation>
    </message>
    <message>
        <source>The data has {} samples, fewer than one batch of {}. Lower @batch.</source>
        <translation>数据只有 {} 个样本，不足一个大小为 {} 的批次。请减小@batch。</translation>
    </message>
    <message>
        <source>A batch of {} samples has {}, over the limit of {}. Lower @batch.</source>
        <translation>{} 个样本的批次有 {}，超过上限 {}。请减小@batch。</translation>
    </message>
    <message>
        <source>No training image can be read. One is {}</source>
        <translation>所有训练图像均无法读取。其中一张是 {}</translation>
    </message>
    <message>
        <source>The data has {} of the run&apos;s {} classes. They are numbered as in {}.</source>
        <translation>数据含有该运行 {1} 个类别中的 {0} 个。其编号与 {2} 一致。</translation>
    </message>
    <message>
        <source>@data {}: has the class &apos;{}&apos;, which the run was not trained on. Give its classes the names in {}, or edit that list.</source>
        <translation>@data {}：含有该运行未训练过的类别“{}”。请按 {} 中的名称命名类别，或编辑该列表。</translation>
    </message>
    <message>
        <source>@data {}: has the class &apos;{}&apos;, which the run has more than once. Give its classes the names in {}, or edit that list.</source>
        <translation>@data {}：类别“{}”在该运行中出现了不止一次。请按 {} 中的名称命名类别，或编辑该列表。</translation>
    </message>
    <message>
        <source>Left out: {} image(s) outside the class folders, such as {}.</source>
        <translation>已略过类别文件夹之外的 {} 张图像，如 {}。</translation>
    </message>
    <message>
        <source>{}: holds {} data sets. Give one of: {}.</source>
        <translation>{}：含有 {} 个数据集。请给出其中之一：{}。</translation>
    </message>
    <message>
        <source>{}: is one array, but data needs inputs and targets. Give a .npz file, or the folder.</source>
        <translation>{}：只是一个数组，而数据需要输入和目标。请给出 .npz 文件或所在文件夹。</translation>
    </message>
    <message>
        <source>{}: is no kind of data that Stagecraft reads. Give a folder, an archive, or a .safetensors, .npz or text file.</source>
        <translation>{}：不是 Stagecraft 能读取的数据。请给出文件夹、压缩包，或 .safetensors、.npz、文本文件。</translation>
    </message>
    <message>
        <source>{}: is from torch.save: a pickle, which Stagecraft never runs. Save the tensors as .safetensors.</source>
        <translation>{}：是 torch.save 生成的 pickle，Stagecraft 不会执行它。请将张量保存为 .safetensors。</translation>
    </message>
    <message>
        <source>A sequence of {} tokens is outside the limits of 1 to {}. Give another @sequence-length.</source>
        <translation>{} 个词元的序列超出了 1 到 {} 的范围。请更改@sequence-length。</translation>
    </message>
    <message>
        <source>{}: has {} bytes, too few for one sequence of {} and its target. Give more text, or a lower @sequence-length.</source>
        <translation>{}：只有 {} 字节，不足一个长度为 {} 的序列及其目标。请给出更多文本，或减小@sequence-length。</translation>
    </message>
    <message>
        <source>{}: has no training samples. Save it with one or more.</source>
        <translation>{}：没有训练样本。请至少保存一个。</translation>
    </message>
    <message>
        <source>{}: has no tensor {}; it holds {}. Add or rename one.</source>
        <translation>{}：没有张量 {}；其中有 {}。请添加或重命名。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; is a scalar. Give it a first axis that counts the samples.</source>
        <translation>{}：“{}”是标量。它的第一维应为样本数。</translation>
    </message>
    <message>
        <source>{}: the samples of &apos;{}&apos; are empty ({}). Check its shape.</source>
        <translation>{}：“{}”的样本为空（{}）。请检查其形状。</translation>
    </message>
    <message>
        <source>{}: a sample of &apos;{}&apos; is {}, over the limit of {}. Check that its first axis counts the samples.</source>
        <translation>{}：“{}”的一个样本有 {}，超过上限 {}。请确认其第一维是样本数。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; holds {} where &apos;{}&apos; holds {}. Save both with one type and shape.</source>
        <translation>{}：“{}”为 {}，而“{}”为 {}。请以相同的类型和形状保存两者。</translation>
    </message>
    <message>
        <source>{}: &apos;{}&apos; has {} samples but &apos;{}&apos; has {}. Make their first axes equal.</source>
        <translation>{}：“{}”有 {} 个样本，而“{}”有 {} 个。请使两者的第一维相等。</translation>
    </message>
    <message>
        <source>@backend cuda: {}. Use @backend=cpu.</source>
        <translation>@backend CUDA：{}。请使用@backend=cpu。</translation>
    </message>
    <message>
        <source>This machine has an NVIDIA driver, but {}. To do without GPUs, give @backend=cpu.</source>
        <translation>本机装有 NVIDIA 驱动，但 {}。若不使用 GPU，请设置@backend=cpu。</translation>
    </message>
    <message>
        <source>@devices is {}, but there are {} processes. Give each at least one device.</source>
        <translation>@devices为 {}，但有 {} 个进程。每个进程至少需要一个设备。</translation>
    </message>
    <message>
        <source>@devices is {}, which puts {} on {}, but it has {} GPUs. Give fewer, and let stages share one with @stage-streams.</source>
        <translation>@devices为 {0}，即在 {2} 上放 {1} 个，但它只有 {3} 个 GPU。请减少设备，并通过@stage-streams让多个阶段共用一个。</translation>
    </message>
    <message>
        <source>The {} has compute capability {}, and this needs {}. Hide it with CUDA_VISIBLE_DEVICES, or use @backend=cpu.</source>
        <translation>{} 的计算能力为 {}，而这里需要 {}。请用 CUDA_VISIBLE_DEVICES 将其隐藏，或使用@backend=cpu。</translation>
    </message>
    <message>
        <source>@calibration: {} is neither a profile nor a run with a measured step.</source>
        <translation>@calibration：{} 既不是性能剖析，也不是含实测步的运行。</translation>
    </message>
    <message>
        <source>@calibration: its kernels are too short to tell the GPU&apos;s speed. Profile a larger model, or a larger @batch.</source>
        <translation>@calibration：其中的内核太短，无法反映 GPU 的速度。请剖析更大的模型，或加大 @batch。</translation>
    </message>
    <message>
        <source>@calibration corrects an estimate, but @machine {} keeps the profile&apos;s times. Leave one out.</source>
        <translation>@calibration 用于修正估算，但 @machine {} 保留性能剖析中的时间。请去掉其中一个。</translation>
    </message>
    <message>
        <source>@calibration was not measured on the machine&apos;s GPU, {}. Profile there, without @machine.</source>
        <translation>@calibration 不是在该机器的 GPU（{}）上测得的。请在那里剖析，且不要给出 @machine。</translation>
    </message>
    <message>
        <source>@calibration was not measured in {}. Profile again with that @precision.</source>
        <translation>@calibration 不是以 {} 测得的。请用该 @precision 重新剖析。</translation>
    </message>
    <message>
        <source>Lower @lr, use @clip-norm, or check the data.</source>
        <translation>请降低@lr，使用@clip-norm，或检查数据。</translation>
    </message>
    <message>
        <source>It began in the backward pass of stage {}, in the step before. {}</source>
        <translation>问题始于上一步中阶段 {} 的反向计算。{}</translation>
    </message>
    <message>
        <source>It began in the forward pass of stage {}. {}</source>
        <translation>问题始于阶段 {} 的前向计算。{}</translation>
    </message>
    <message>
        <source>The batch holds NaN or infinity: fix the data.</source>
        <translation>批次中含有 NaN 或无穷大：请修正数据。</translation>
    </message>
    <message>
        <source>{} cannot run: it reads or writes files, which a model may not do. Remove it.</source>
        <translation>{} 无法运行：它会读写文件，模型不允许这样做。请将其移除。</translation>
    </message>
    <message>
        <source>{} cannot run: LibTorch has no such operator. Write that module with PyTorch&apos;s own operators.</source>
        <translation>{} 无法运行：LibTorch 没有该算子。请用 PyTorch 自带的算子编写该模块。</translation>
    </message>
    <message>
        <source>{} cannot run: LibTorch&apos;s version of it has no argument &apos;{}&apos;. Export with PyTorch {}.{}.</source>
        <translation>{} 无法运行：LibTorch 中的该算子没有参数“{}”。请用 PyTorch {}.{} 导出。</translation>
    </message>
    <message>
        <source>The data does not fit {}: {}. Check that its indices are within the model&apos;s range.</source>
        <translation>数据与 {} 不匹配：{}。请检查索引是否在模型的范围内。</translation>
    </message>
    <message>
        <source>@data: targets of shape {} do not fit the model&apos;s output of shape {}. Check the sizes of both.</source>
        <translation>@data：形状为 {} 的目标与形状为 {} 的模型输出不匹配。请检查两者的尺寸。</translation>
    </message>
    <message>
        <source>{} cannot run: Stagecraft lacks this function on sizes. Compute the size another way.</source>
        <translation>{} 无法运行：Stagecraft 不支持这个作用于尺寸的函数。请换一种方式计算尺寸。</translation>
    </message>
    <message>
        <source>The data does not fit {}: {}. Check its sizes, and that its indices are within the model&apos;s range.</source>
        <translation>数据与 {} 不匹配：{}。请检查其尺寸，以及索引是否在模型的范围内。</translation>
    </message>
    <message>
        <source>Give more @micro-batches or a smaller @batch.</source>
        <translation>请增大@micro-batches或减小@batch。</translation>
    </message>
    <message>
        <source>{}: cannot run on micro-batches of {} samples: {} {}</source>
        <translation>{}：无法在含 {} 个样本的微批次上运行：{} {}</translation>
    </message>
    <message>
        <source>@cuda-graphs: {} {}, which a graph cannot repeat. Give @cuda-graphs=off.</source>
        <translation>@cuda-graphs：{} {}，CUDA 图无法重放。请设置@cuda-graphs=off。</translation>
    </message>
    <message>
        <source>@data: has a label outside the model&apos;s {} classes. Check that they count from 0.</source>
        <translation>@data：有标签超出了模型的 {} 个类别。请确认标签从 0 开始。</translation>
    </message>
    <message>
        <source>The run&apos;s files hold only what it trained, and the frozen &apos;{}&apos; is not the one that it began with. Restore {} or the @weights that the run started from.</source>
        <translation>该运行的文件只保存了训练过的部分，而冻结的“{}”与运行开始时不同。请恢复 {} 或运行开始时的 @weights。</translation>
    </message>
    <message>
        <source>@machine {}: estimates times from operation counts, which this profile lacks. Give the model itself, or a machine file without &quot;device&quot;, which keeps the profile&apos;s times.</source>
        <translation>@machine {}：需要根据运算量估算时间，但此性能剖析中没有运算量。请给出模型本身，或不含 &quot;device&quot; 的机器文件（沿用剖析所得的时间）。</translation>
    </message>
    <message>
        <source>@machine: &apos;{}&apos; is neither a file nor a preset.</source>
        <translation>@machine：“{}”既不是文件，也不是预设。</translation>
    </message>
    <message>
        <source>{}: &quot;device&quot; is &apos;{}&apos;, which is no preset.</source>
        <translation>{}：&quot;device&quot; 为“{}”，不是预设。</translation>
    </message>
    <message>
        <source>{} The presets are: {}.</source>
        <translation>{}可用的预设：{}。</translation>
    </message>
    <message>
        <source>this GPU in this precision</source>
        <translation>此精度下的这款 GPU</translation>
    </message>
    <message>
        <source>Stagecraft&apos;s own kernels, which are priced as PyTorch&apos;s</source>
        <translation>Stagecraft 自己的内核（按 PyTorch 的内核估算）</translation>
    </message>
    <message>
        <source>several streams on a device</source>
        <translation>一个设备上的多个流</translation>
    </message>
    <message>
        <source>collectives without NVLink, which can be far slower</source>
        <translation>没有 NVLink 的集合通信（可能慢得多）</translation>
    </message>
    <message>
        <source>whole steps on several GPUs outside Megatron-LM</source>
        <translation>Megatron-LM 之外的多 GPU 整步</translation>
    </message>
    <message>
        <source>experts and recurrent layers</source>
        <translation>专家层和循环层</translation>
    </message>
    <message>
        <source>All times are estimates. Their mean error on {} was {}.</source>
        <translation>所有时间均为估算值。在{}上，平均误差为 {}。</translation>
    </message>
    <message>
        <source>{} Outside what was calibrated: {}.</source>
        <translation>{}超出校准范围：{}。</translation>
    </message>
    <message>
        <source>published steps that wait for the host</source>
        <translation>已发表的受主机限制的训练步</translation>
    </message>
    <message>
        <source>published steps on clusters</source>
        <translation>已发表的集群训练步</translation>
    </message>
    <message>
        <source>published steps on one GPU</source>
        <translation>已发表的单 GPU 训练步</translation>
    </message>
    <message>
        <source>{} takes the sizes of a GPT-2, Llama, Mistral, Qwen or Mixtral. Plan the model&apos;s config.json, or its folder.</source>
        <translation>{} 需要 GPT-2、Llama、Mistral、Qwen 或 Mixtral 的尺寸。请规划该模型的 config.json 或其文件夹。</translation>
    </message>
    <message>
        <source>The export for {} has nothing for the model&apos;s {}.</source>
        <translation>面向 {} 的导出无法表达模型的 {}。</translation>
    </message>
    <message>
        <source>The export for torchtitan knows its Llama 3 models of 1, 3, 8, 70 and 405 billion parameters, and this is none of them.</source>
        <translation>面向 torchtitan 的导出只支持其 1B、3B、8B、70B 和 405B 的 Llama 3 模型，此模型不在其中。</translation>
    </message>
    <message>
        <source>The export for {} has nothing for {} as it is given. Leave that out, and set it there.</source>
        <translation>面向 {} 的导出无法表达当前的 {}。请去掉它，并在该框架中设置。</translation>
    </message>
    <message>
        <source>The graph is too large to draw: it has {} nodes, and its edges pass {} rows of them, where the limits are {} and {}. Export it as .dot, which has none.</source>
        <translation>图太大，无法绘制：它有 {} 个节点，边跨越 {} 行节点，而上限分别为 {} 和 {}。请导出为没有限制的 .dot。</translation>
    </message>
    <message>
        <source>Graphviz did not lay the graph out within its limit of {} s. Export it as .dot.</source>
        <translation>Graphviz 未能在 {} 秒内完成布局。请导出为 .dot。</translation>
    </message>
    <message>
        <source>Plan with @module-cuts=on, which keeps cuts where PyTorch can make them, or give @cut-after a module that is called once.</source>
        <translation>请在@module-cuts=on下规划，使切分位于 PyTorch 支持的位置；或在@cut-after中指定只调用一次的模块。</translation>
    </message>
    <message>
        <source>the cut after stage {}, between {} and {}</source>
        <translation>阶段 {} 之后、{} 与 {} 之间的切分</translation>
    </message>
    <message>
        <source>The export describes one copy of each stage. For the plan&apos;s replicas, wrap the stages in DistributedDataParallel, or plan with @replicas 1.</source>
        <translation>导出内容只描述每个阶段的一个副本。若要使用方案中的副本，请用 DistributedDataParallel 包装各阶段，或将@replicas设为 1。</translation>
    </message>
    <message>
        <source>Several stages hold &apos;{}&apos;, and PyTorch trains their copies apart. Sum their gradients before each update.</source>
        <translation>多个阶段都持有“{}”，PyTorch 会分别训练这些副本。请在每次更新前对其梯度求和。</translation>
    </message>
    <message>
        <source>Masks and rotary tables skip stages, which a split_spec cannot train. Export a script with @framework=pytorch.</source>
        <translation>掩码和旋转位置表会跨过阶段，split_spec 无法训练这种模型。请用 @framework=pytorch 导出脚本。</translation>
    </message>
    <message>
        <source>Several later stages read the output of &apos;{}&apos;, which PyTorch cannot train. Cut at most once before its last reader.</source>
        <translation>后面多个阶段都读取“{}”的输出，PyTorch 无法这样训练。在其最后一个读取者之前至多切分一次。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; reads the model&apos;s inputs, which PyTorch gives to the first stage alone. Cut after it.</source>
        <translation>“{}”读取模型的输入，而 PyTorch 只把输入交给第一个阶段。请在它之后切分。</translation>
    </message>
    <message>
        <source>PyTorch&apos;s pipelining takes whole stages. Plan with @tensor-parallel=1 and @shard-weights=off.</source>
        <translation>PyTorch 的流水线只接受完整的阶段。请用 @tensor-parallel=1 和 @shard-weights=off 规划。</translation>
    </message>
    <message>
        <source>A split_spec cuts a model in the order in which it runs, but {} of stage {} runs before {} of stage {}. {}</source>
        <translation>split_spec 按执行顺序切分模型，但阶段 {1} 的 {0} 先于阶段 {3} 的 {2} 执行。{4}</translation>
    </message>
    <message>
        <source>A split_spec names modules, and this model names none. Plan a zoo model or a .pt2 file with submodules.</source>
        <translation>split_spec 以模块名指定切分，而此模型没有模块名。请规划内置模型或带子模块的 .pt2 文件。</translation>
    </message>
    <message>
        <source>A split_spec cuts either before or after a module that is called once, so it cannot express {}. {}</source>
        <translation>split_spec 只能在仅调用一次的模块之前或之后切分，因此无法表示{}。{}</translation>
    </message>
    <message>
        <source>PyTorch has no model named {}. Plan a .pt2 file or a Hugging Face model.</source>
        <translation>PyTorch 中没有名为 {} 的模型。请规划 .pt2 文件或 Hugging Face 模型。</translation>
    </message>
    <message>
        <source>@data {}: the model classifies images. Give a folder with one for each class.</source>
        <translation>@data {}：该模型用于图像分类。请提供每个类别各有一个子文件夹的文件夹。</translation>
    </message>
    <message>
        <source>Hugging Face models need Python 3.10 or later with PyTorch and Transformers: {} Install them with `pip install torch transformers timm`, and set STAGECRAFT_PYTHON to that Python.</source>
        <translation>Hugging Face 模型需要装有 PyTorch 和 Transformers 的 Python 3.10 或更高版本：{} 请用 `pip install torch transformers timm` 安装，并将 STAGECRAFT_PYTHON 设为该 Python。</translation>
    </message>
    <message>
        <source>@sequence-length is {}, but the model has {} positions. Give fewer.</source>
        <translation>@sequence-length 为 {}，但模型只有 {} 个位置。请减小。</translation>
    </message>
    <message>
        <source>The model&apos;s output &apos;{}&apos; is not computed from its inputs, so there is nothing to train.</source>
        <translation>模型的输出“{}”不是由输入计算得到的，因此没有可训练的内容。</translation>
    </message>
    <message>
        <source>The model has more than {} nodes, which is the limit.</source>
        <translation>模型的节点数超过了上限 {}。</translation>
    </message>
    <message>
        <source>The model was exported in eval mode, and trains as exported: BatchNorm is frozen and dropout is off. Call model.train() before torch.export.export to change that.</source>
        <translation>模型是在 eval 模式下导出的，将按导出时的状态训练：BatchNorm 冻结，dropout 关闭。如需改变，请在 torch.export.export 之前调用 model.train()。</translation>
    </message>
    <message>
        <source>@lora: the model has no frozen linear layer or convolution before its head. Leave it out.</source>
        <translation>@lora：模型的头之前没有冻结的线性层或卷积。请不要设置。</translation>
    </message>
    <message>
        <source>@lora-targets &apos;{}&apos; matches no frozen linear layer or convolution. Give a glob over modules such as &apos;{}&apos;.</source>
        <translation>@lora-targets “{}”未匹配任何冻结的线性层或卷积。请提供匹配“{}”这类模块名的通配符。</translation>
    </message>
    <message>
        <source>@lora: the weight of &apos;{}&apos; is tied to another. Give @lora-targets without it.</source>
        <translation>@lora：“{}”的权重与另一个权重绑定。请设置不含它的 @lora-targets。</translation>
    </message>
    <message>
        <source>{} &apos;{}&apos; matches no parameter. Give a glob over names such as &apos;{}&apos;.</source>
        <translation>{} “{}”未匹配任何参数。请提供匹配“{}”这类名称的通配符。</translation>
    </message>
    <message>
        <source>{} changes the parameter &apos;{}&apos; in the forward pass, which pipelined training cannot follow. Make it a buffer.</source>
        <translation>{} 在前向传播中修改了参数“{}”，流水线训练无法支持。请将其改为 buffer。</translation>
    </message>
    <message>
        <source>The images are too small for this model: nothing is left of them at &apos;{}&apos;. Use larger images or a ResNet.</source>
        <translation>图像对此模型来说太小：到“{}”时尺寸已为零。请使用更大的图像或 ResNet。</translation>
    </message>
    <message>
        <source>The zoo has no model &apos;{}&apos;. It has: {}.</source>
        <translation>没有名为“{}”的内置模型。现有：{}。</translation>
    </message>
    <message>
        <source>{} takes tokens, not images. Give @data=tokens, or a text file.</source>
        <translation>{} 接受词元，而非图像。请设置@data=tokens，或给出文本文件。</translation>
    </message>
    <message>
        <source>{} takes images, not tokens. Give other data, or use gpt or lstm.</source>
        <translation>{} 接受图像，而非词元。请更换数据，或使用 gpt 或 lstm。</translation>
    </message>
    <message>
        <source>Cannot cut after &apos;{}&apos;: the model has no module or node of that name. Check its spelling.</source>
        <translation>无法在“{}”之后切分：模型中没有该名称的模块或节点。请检查拼写。</translation>
    </message>
    <message>
        <source>the schedule {}</source>
        <translation>调度 {}</translation>
    </message>
    <message>
        <source>devices with different numbers of stages</source>
        <translation>各设备阶段数不同的方案</translation>
    </message>
    <message>
        <source>{} micro-batches in a pipeline of {} stages on {} devices</source>
        <translation>{} 个微批次、{} 个阶段、{} 个设备的流水线</translation>
    </message>
    <message>
        <source>heads that do not divide by {}</source>
        <translation>不能被 {} 整除的注意力头</translation>
    </message>
    <message>
        <source>sharded weights in this layout</source>
        <translation>此布局下的权重分片</translation>
    </message>
    <message>
        <source>replicas that are sharded in another way than its FSDP</source>
        <translation>分片方式与其 FSDP 不同的副本</translation>
    </message>
    <message>
        <source>a cut within a block</source>
        <translation>块内部的切分</translation>
    </message>
    <message>
        <source>this choice of what is recomputed</source>
        <translation>这样选择的重计算</translation>
    </message>
    <message>
        <source>stages with different numbers of replicas</source>
        <translation>副本数不同的阶段</translation>
    </message>
    <message>
        <source>micro-batches of different sizes or numbers</source>
        <translation>大小或数量不同的微批次</translation>
    </message>
    <message>
        <source>tensor parallelism, sharding or selective recomputation in a pipeline&apos;s script</source>
        <translation>流水线脚本中的张量并行、分片或选择性重计算</translation>
    </message>
    <message>
        <source>{}: {}</source>
        <translation>{}：{}</translation>
    </message>
    <message>
        <source>the saved plan</source>
        <translation>已保存的方案</translation>
    </message>
    <message>
        <source>Give @replicas=1 for stage {}, which reads it, or for all stages.</source>
        <translation>请为读取它的阶段 {} 或所有阶段设置@replicas=1。</translation>
    </message>
    <message>
        <source>Move the cut with @cut-after, so that its readers from &apos;{}&apos; to &apos;{}&apos; are in one stage.</source>
        <translation>请用@cut-after移动切分，使其从“{}”到“{}”的读取者位于同一阶段。</translation>
    </message>
    <message>
        <source>the plan has a batch of {} in {} micro-batches</source>
        <translation>方案的批次大小为 {}，分为 {} 个微批次</translation>
    </message>
    <message>
        <source>The plan&apos;s stage {} has the node &apos;{}&apos;, which the model lacks. Plan again for this model.</source>
        <translation>方案的阶段 {} 含有模型中没有的节点“{}”。请为此模型重新规划。</translation>
    </message>
    <message>
        <source>The plan has the node &apos;{}&apos; twice. Keep it in one stage.</source>
        <translation>节点“{}”在方案中出现了两次。请只保留在一个阶段中。</translation>
    </message>
    <message>
        <source>The plan has no stage for the node &apos;{}&apos;. Plan again for this model.</source>
        <translation>方案没有为节点“{}”指定阶段。请为此模型重新规划。</translation>
    </message>
    <message>
        <source>{} {} gives the same cut as another boundary. Leave one out.</source>
        <translation>{} {} 与另一个边界的切分相同。请去掉一个。</translation>
    </message>
    <message>
        <source>{} {} leaves no node for the last stage. Cut earlier.</source>
        <translation>{} {} 使最后一个阶段没有节点。请提前切分。</translation>
    </message>
    <message>
        <source>{} makes {} stages, but {} is for {}. Make them agree.</source>
        <translation>{}产生 {} 个阶段，而{}对应 {} 个。请使两者一致。</translation>
    </message>
    <message>
        <source>@shard-weights shards the optimizer too. Leave out @shard-optimizer.</source>
        <translation>@shard-weights 同时也对优化器分片。请去掉 @shard-optimizer。</translation>
    </message>
    <message>
        <source>@shard-weights needs the same @replicas in every stage. Give one number, or @shard-weights=off.</source>
        <translation>@shard-weights 要求每个阶段的 @replicas 相同。请只给一个数，或使用 @shard-weights=off。</translation>
    </message>
    <message>
        <source>@tensor-parallel is {}, but @devices is only {}. Give more devices.</source>
        <translation>@tensor-parallel 为 {}，但 @devices 只有 {}。请增加设备。</translation>
    </message>
    <message>
        <source>@tensor-parallel takes neighbouring devices, and so has no @device-order. Leave that out.</source>
        <translation>@tensor-parallel 使用相邻的设备，因此不能有 @device-order。请去掉后者。</translation>
    </message>
    <message>
        <source>@cuda-graphs cannot hold the collectives of @tensor-parallel or @shard-weights. Give @cuda-graphs=off.</source>
        <translation>@cuda-graphs 无法包含 @tensor-parallel 或 @shard-weights 的集合通信。请使用 @cuda-graphs=off。</translation>
    </message>
    <message>
        <source>The plan has {} stages, over the limit of {}. Give fewer.</source>
        <translation>方案有 {} 个阶段，超过上限 {}。请减少。</translation>
    </message>
    <message>
        <source>@speeds is for {} devices. The limit is {}.</source>
        <translation>@speeds对应 {} 个设备，上限为 {}。</translation>
    </message>
    <message>
        <source>@device-order is {}. Give each device once, counted from 0.</source>
        <translation>@device-order为 {}。每个设备应恰好出现一次，从 0 开始编号。</translation>
    </message>
    <message>
        <source>{} is for {} devices, but @devices is {}. Make them agree.</source>
        <translation>{}对应 {} 个设备，而@devices为 {}。请使两者一致。</translation>
    </message>
    <message>
        <source>The model was exported with a fixed batch size of {0}, which its operators depend on, but {1}. Use micro-batches of {0}, or export it with dynamic_shapes=({{0: torch.export.Dim.AUTO}},) and an example batch of 2 or more.</source>
        <translation>模型导出时批次大小固定为 {0}，且其算子依赖该值，但{1}。请使用大小为 {0} 的微批次，或用 dynamic_shapes=({{0: torch.export.Dim.AUTO}},) 和至少含 2 个样本的示例批次重新导出。</translation>
    </message>
    <message>
        <source>Every forward pass changes the buffer &apos;{}&apos;, so a second copy of it would change the result. {}</source>
        <translation>每次前向传播都会修改 buffer“{}”，因此它的第二份副本会改变结果。{}</translation>
    </message>
    <message>
        <source>Muon orthogonalises whole matrices, which @tensor-parallel, @shard-optimizer and @shard-weights divide. Leave those out, or give @optimizer=adamw.</source>
        <translation>Muon 对整个矩阵做正交化，而 @tensor-parallel、@shard-optimizer 和 @shard-weights 会切分矩阵。请去掉这些选项，或使用 @optimizer=adamw。</translation>
    </message>
    <message>
        <source>@tensor-parallel: the model, or its profile, has no attention, MLP or embedding to split. Leave it out.</source>
        <translation>@tensor-parallel：模型或其性能档案中没有可切分的注意力、MLP 或嵌入。请去掉该选项。</translation>
    </message>
    <message>
        <source>@tensor-parallel is {}, but this model can be split only among {} devices.</source>
        <translation>@tensor-parallel 为 {}，但此模型只能切分到 {} 个设备上。</translation>
    </message>
    <message>
        <source>Stage {} has no node. Remove it, or move a boundary.</source>
        <translation>阶段 {} 没有节点。请将其移除，或移动边界。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; in stage {} reads &apos;{}&apos; from the later stage {}. Move one of them.</source>
        <translation>阶段 {1} 的“{0}”读取了后面阶段 {3} 的“{2}”。请移动其中之一。</translation>
    </message>
    <message>
        <source>@device-order is for {} devices, but the plan has {}. Make them agree.</source>
        <translation>@device-order对应 {} 个设备，而方案有 {} 个。请使两者一致。</translation>
    </message>
    <message>
        <source>@micro-batches is {}, but the batch has only {} samples. Give fewer, or a larger @batch.</source>
        <translation>@micro-batches为 {}，但批次只有 {} 个样本。请减少微批次，或增大@batch。</translation>
    </message>
    <message>
        <source>{} stages with {} micro-batches are over the limit of {} passes a step. Give fewer of either.</source>
        <translation>{} 个阶段、{} 个微批次超过了每步 {} 次传播的上限。请减少其中之一。</translation>
    </message>
    <message>
        <source>@batch {} is no multiple of that</source>
        <translation>@batch {} 不是它的倍数</translation>
    </message>
    <message>
        <source>@stages is {}, but the model&apos;s {} nodes can be cut into at most {} stages. Give fewer.</source>
        <translation>@stages为 {}，但模型的 {} 个节点最多只能切成 {} 个阶段。请减少。</translation>
    </message>
    <message>
        <source>@module-cuts: {} has no boundary between modules to cut at. Give @module-cuts=off.</source>
        <translation>@module-cuts：{} 的模块之间没有可切分的边界。请设置@module-cuts=off。</translation>
    </message>
    <message>
        <source>@pin-after makes at least {} stages, but the plan has {}. Give more @stages or @devices, or fewer pins.</source>
        <translation>@pin-after至少产生 {} 个阶段，而方案只有 {} 个。请增加@stages或@devices，或减少固定的边界。</translation>
    </message>
    <message>
        <source>@module-cuts allows at most {} stages, but the plan has {}. Give fewer @stages.</source>
        <translation>@module-cuts最多允许 {} 个阶段，而方案有 {} 个。请减少@stages。</translation>
    </message>
    <message>
        <source>A buffer that each forward pass changes stays in one stage, which allows at most {} stages, but the plan has {}. Give fewer @stages.</source>
        <translation>每次前向传播都会修改的 buffer 必须留在一个阶段内，因此最多允许 {} 个阶段，而方案有 {} 个。请减少@stages。</translation>
    </message>
    <message>
        <source>samples meet in the node &apos;{}&apos;</source>
        <translation>样本在节点“{}”中相互作用</translation>
    </message>
    <message>
        <source>BatchNorm normalises over a micro-batch</source>
        <translation>BatchNorm 在微批次内归一化</translation>
    </message>
    <message>
        <source>each micro-batch changes the buffer &apos;{}&apos;</source>
        <translation>每个微批次都会修改 buffer“{}”</translation>
    </message>
    <message>
        <source>random numbers, such as dropout&apos;s masks, are drawn for each micro-batch</source>
        <translation>dropout 掩码等随机数按微批次抽取</translation>
    </message>
    <message>
        <source>one for each device</source>
        <translation>每个设备一个</translation>
    </message>
    <message>
        <source>{} for each device of a pipeline</source>
        <translation>流水线的每个设备 {} 个</translation>
    </message>
    <message>
        <source>one device takes the batch whole</source>
        <translation>单个设备处理整个批次</translation>
    </message>
    <message>
        <source>as many as keep {} samples each</source>
        <translation>在每个保留 {} 个样本的前提下尽量多</translation>
    </message>
    <message>
        <source>as many as the batch allows</source>
        <translation>在批次允许的范围内尽量多</translation>
    </message>
    <message>
        <source>enough to fit in {}</source>
        <translation>足以放入 {}</translation>
    </message>
    <message>
        <source>those of the schedule&apos;s file</source>
        <translation>取自调度文件</translation>
    </message>
    <message>
        <source>each of the {} sample(s) that the model was exported with</source>
        <translation>每个含模型导出时的 {} 个样本</translation>
    </message>
    <message>
        <source>the batch stays whole</source>
        <translation>批次保持完整</translation>
    </message>
    <message>
        <source>one for each sample, in a model this large</source>
        <translation>模型如此之大，每个样本一个</translation>
    </message>
    <message>
        <source>one for each of the @replicas</source>
        <translation>按@replicas每个副本一个</translation>
    </message>
    <message>
        <source>{} micro-batch(es): {}. The count changes the result, since {}; @micro-batches sets another.</source>
        <translation>{} 个微批次：{}。由于{}，该数量会影响结果；可通过@micro-batches更改。</translation>
    </message>
    <message>
        <source>Samples meet in the node &apos;{}&apos;, so splitting the batch changes the loss, but these options need {} micro-batches: {}. Change them, or give @micro-batches={} to let samples meet only within a micro-batch.</source>
        <translation>样本在节点“{}”中相互作用，拆分批次会改变损失，但这些设置需要 {} 个微批次：{}。请更改设置，或设置@micro-batches={}，让样本只在微批次内相互作用。</translation>
    </message>
    <message>
        <source>@recompute=on</source>
        <translation>@recompute=on</translation>
    </message>
    <message>
        <source>@shard-weights=on</source>
        <translation>@shard-weights=on</translation>
    </message>
    <message>
        <source>@shard-optimizer=on</source>
        <translation>@shard-optimizer=on</translation>
    </message>
    <message>
        <source>@schedule=1f1b</source>
        <translation>@schedule=1f1b</translation>
    </message>
    <message>
        <source>@micro-batches={}</source>
        <translation>@micro-batches={}</translation>
    </message>
    <message>
        <source>@batch {} @micro-batches {}</source>
        <translation>@batch {}、@micro-batches {}</translation>
    </message>
    <message>
        <source>perhaps other cuts</source>
        <translation>也许换一种切分</translation>
    </message>
    <message>
        <source>@memory is {}</source>
        <translation>@memory为 {}</translation>
    </message>
    <message>
        <source>A device has {}</source>
        <translation>每个设备有 {}</translation>
    </message>
    <message>
        <source>{}, but the node {} alone needs {} for its weights, gradients and optimizer state, and no cut divides a node. Use larger devices, @freeze it, or split that layer in the model.</source>
        <translation>{}，但仅节点 {} 的权重、梯度和优化器状态就需要 {}，而节点无法再切分。请使用更大的设备、用@freeze冻结它，或在模型中拆分该层。</translation>
    </message>
    <message>
        <source>{}, but the weights, gradients and optimizer state alone are {}, more than {} device(s) can hold. Use more than {} devices or larger ones, or @freeze part of the model.</source>
        <translation>{}，但仅权重、梯度和优化器状态就有 {}，超出了 {} 个设备的容量。请使用多于 {} 个设备或更大的设备，或用@freeze冻结部分模型。</translation>
    </message>
    <message>
        <source>devices of {}</source>
        <translation>内存为 {} 的设备</translation>
    </message>
    <message>
        <source>{}; or {}</source>
        <translation>{}；或{}</translation>
    </message>
    <message>
        <source>{}, but even the leanest plan found is predicted to need {} on device {}, for stage {} of {}: {} of weights, gradients and optimizer state, and the rest for {}. Its largest node is {}, with {}. What would fit: {}.{}</source>
        <translation>{0}，但即使是找到的最省内存的方案，预计在设备 {2} 上也需要 {1}（阶段 {3}，共 {4} 个）：权重、梯度和优化器状态占 {5}，其余用于{6}。其中最大的节点是 {7}，占 {8}。可行的做法：{9}。{10}</translation>
    </message>
    <message>
        <source>micro-batches of {} sample(s)</source>
        <translation>含 {} 个样本的微批次</translation>
    </message>
    <message>
        <source>activations</source>
        <translation>激活值</translation>
    </message>
    <message>
        <source> More devices may help too.</source>
        <translation>增加设备可能也有帮助。</translation>
    </message>
    <message>
        <source>{} The plan has {}</source>
        <translation>{}方案有 {}</translation>
    </message>
    <message>
        <source>The job has ended.</source>
        <translation>作业已结束。</translation>
    </message>
    <message>
        <source>The job is not training yet. It can only be stopped.</source>
        <translation>作业尚未开始训练，只能停止。</translation>
    </message>
    <message>
        <source>{} failed:{}</source>
        <translation>{} 失败：{}</translation>
    </message>
    <message>
        <source>This build is no package. Make one with `./run package`, and give its headless archive.</source>
        <translation>此构建不是安装包。请用 `./run package` 制作，并给出其无界面安装包。</translation>
    </message>
    <message>
        <source>Stagecraft cannot be installed on {}: {}</source>
        <translation>无法在 {} 上安装 Stagecraft：{}</translation>
    </message>
    <message>
        <source>{}: another command has just submitted a job for it.</source>
        <translation>{}：另一条命令刚刚为它提交了作业。</translation>
    </message>
    <message>
        <source>{}: is still going on. Pause or stop it first.</source>
        <translation>{}：仍在进行。请先暂停或停止。</translation>
    </message>
    <message>
        <source>{}: has neither weights nor a checkpoint on {}.</source>
        <translation>{}：在 {} 上既没有权重也没有检查点。</translation>
    </message>
    <message>
        <source>The connection to {} was lost.</source>
        <translation>与 {} 的连接已断开。</translation>
    </message>
    <message>
        <source>{} cannot be reached: {}</source>
        <translation>无法连接 {}：{}</translation>
    </message>
    <message>
        <source>{0}: {1} is missing there, or too old: {2} Install this version with `stagecraft targets install {3}`.</source>
        <translation>{0}：那里没有 {1}，或版本太旧：{2} 请用 `stagecraft targets install {3}` 安装此版本。</translation>
    </message>
    <message>
        <source>{0}: has Stagecraft {1}, which cannot work with this one. Install this version with `stagecraft targets install {2}`.</source>
        <translation>{0}：其 Stagecraft {1} 无法与此版本配合。请用 `stagecraft targets install {2}` 安装此版本。</translation>
    </message>
    <message>
        <source>On {}: {}</source>
        <translation>在 {} 上：{}</translation>
    </message>
    <message>
        <source>Two targets are named &apos;{}&apos;. Rename one.</source>
        <translation>有两个目标都叫“{}”。请重命名其中一个。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; cannot name a target. Give a short name, such as &apos;lab&apos;.</source>
        <translation>“{}”不能作为目标的名称。请给出简短的名称，例如 lab。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; is no host. Give it as to ssh, such as &apos;me@login.example.org&apos;, without options.</source>
        <translation>“{}”不是主机。请按 ssh 的写法给出，例如 me@login.example.org，不带选项。</translation>
    </message>
    <message>
        <source>{}: needs a folder for runs.</source>
        <translation>{}：需要一个运行文件夹。</translation>
    </message>
    <message>
        <source>{}: has options for sbatch, but is no Slurm cluster.</source>
        <translation>{}：有 sbatch 选项，但不是 Slurm 集群。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; is no long option of sbatch. Write each as one word, such as --time=2:00:00.</source>
        <translation>“{}”不是 sbatch 的长选项。每个选项请写成一个词，例如 --time=2:00:00。</translation>
    </message>
    <message>
        <source>{} hides a node&apos;s other GPUs from each task, which can break NCCL. Give --gpus-per-node.</source>
        <translation>{} 会让每个任务看不到节点上的其他 GPU，可能导致 NCCL 失败。请改用 --gpus-per-node。</translation>
    </message>
    <message>
        <source>{} would not make one job that can be followed. Leave it out.</source>
        <translation>{} 不会产生一个可跟踪的作业。请去掉它。</translation>
    </message>
    <message>
        <source>There is no target &apos;{}&apos;. Add it with `stagecraft targets add`, or under File, Targets.</source>
        <translation>没有目标“{}”。请用 `stagecraft targets add` 或在“文件 &gt; 目标”中添加。</translation>
    </message>
    <message>
        <source>, or resume its run with @resume</source>
        <translation>，或用@resume恢复其中的运行</translation>
    </message>
    <message>
        <source>@out {}: exists and is not an empty folder. Choose a new one, so that nothing is overwritten{}.</source>
        <translation>@out {}：已存在且不是空文件夹。请选择新文件夹以免覆盖{}。</translation>
    </message>
    <message>
        <source>@out {}: another trainer is using this folder. Choose a new one.</source>
        <translation>@out {}：另一个训练进程正在使用此文件夹。请选择新文件夹。</translation>
    </message>
    <message>
        <source>@out {}: cannot be created: {}. Choose another place.</source>
        <translation>@out {}：无法创建：{}。请选择其他位置。</translation>
    </message>
    <message>
        <source>@resume {}: cannot be written: {}. Check its permissions.</source>
        <translation>@resume {}：无法写入：{}。请检查权限。</translation>
    </message>
    <message>
        <source>{}: holds no run that has started. Name it once it has.</source>
        <translation>{}：其中没有已开始的运行。请在开始后再命名。</translation>
    </message>
    <message>
        <source>{}: is a pointer of Git LFS, not the weights. Fetch them with `git lfs pull`.</source>
        <translation>{}：是 Git LFS 指针，而非权重。请用 `git lfs pull` 获取。</translation>
    </message>
    <message>
        <source>{}: is not a safetensors file, nor one of torch.save. Write one with safetensors.torch.save_file.</source>
        <translation>{}：既不是 safetensors 文件，也不是 torch.save 的文件。请用 safetensors.torch.save_file 保存。</translation>
    </message>
    <message>
        <source>@weights {}: holds both {} and {}. Give one of them.</source>
        <translation>@weights {}：同时含有 {} 和 {}。请给出其中之一。</translation>
    </message>
    <message>
        <source>@weights {}: holds no .safetensors, .pth, .pt or .bin file. Give the weights&apos; file or folder.</source>
        <translation>@weights {}：其中没有 .safetensors、.pth、.pt 或 .bin 文件。请给出权重文件或其所在文件夹。</translation>
    </message>
    <message>
        <source>@schedule: it would deadlock. Reorder a pass of this cycle:
{}</source>
        <translation>@schedule：会发生死锁。请调整这个循环中某次传播的顺序：
{}</translation>
    </message>
    <message>
        <source>@schedule dualpipe-v takes two stages on a device, but the plan has {} on {}. Give @stages={}.</source>
        <translation>@schedule dualpipe-v 要求每个设备两个阶段，但方案有 {} 个阶段和 {} 个设备。请使用 @stages={}。</translation>
    </message>
    <message>
        <source>@schedule: &apos;{}&apos; is neither a file nor a schedule. Use {}, or a CSV file in PyTorch&apos;s format.</source>
        <translation>@schedule：“{}”既不是文件，也不是调度名称。请使用 {}，或 PyTorch 格式的 CSV 文件。</translation>
    </message>
    <message>
        <source>@micro-batches is {}, but the schedule&apos;s file has {} for each pipeline. Leave the option out.</source>
        <translation>@micro-batches为 {}，但调度文件中每条流水线有 {} 个。请去掉该设置。</translation>
    </message>
    <message>
        <source>@schedule: stage {} runs micro-batch {} before {}, but each forward pass changes the buffer &apos;{}&apos;. Put that stage&apos;s forward passes in order.</source>
        <translation>@schedule：阶段 {0} 先运行微批次 {1} 再运行 {2}，但每次前向传播都会修改 buffer“{3}”。请让该阶段的前向传播按顺序进行。</translation>
    </message>
    <message>
        <source>@schedule: the file has {} stages, but the plan has {}. Make them agree.</source>
        <translation>@schedule：文件有 {} 个阶段，而方案有 {} 个。请使两者一致。</translation>
    </message>
    <message>
        <source>@devices is {}, but these stages and replicas need {}. Give more devices, fewer stages or replicas, or let stages share a device with @stage-streams.</source>
        <translation>@devices为 {}，但这些阶段和副本需要 {} 个。请增加设备、减少阶段或副本，或通过@stage-streams让多个阶段共用一个设备。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;. Use one of: {}.</source>
        <translation>{}为“{}”。请使用以下之一：{}。</translation>
    </message>
    <message>
        <source>@lr-scale is &apos;{}&apos;. Give a glob and a factor of 0 or more, as in fc.*=10.</source>
        <translation>@lr-scale 为“{}”。请提供通配符和不小于 0 的倍数，如 fc.*=10。</translation>
    </message>
    <message>
        <source>@betas and @eps have no effect on SGD. Leave them out, or give @optimizer=adamw.</source>
        <translation>@betas 和 @eps 对 SGD 无效。请不要设置，或设置 @optimizer=adamw。</translation>
    </message>
    <message>
        <source>@eval-every and @patience have no effect without evaluation. Leave them out, or give @eval=on.</source>
        <translation>不评估时 @eval-every 和 @patience 无效。请不要设置，或设置 @eval=on。</translation>
    </message>
    <message>
        <source>@lora-alpha and @lora-targets have no effect without a rank. Leave them out, or give @lora=8.</source>
        <translation>没有秩时 @lora-alpha 和 @lora-targets 无效。请不要设置，或设置 @lora=8。</translation>
    </message>
    <message>
        <source>@ignore-index applies only to @loss cross-entropy or bce. Leave one of them out.</source>
        <translation>@ignore-index仅在@loss为交叉熵或二元交叉熵时有效。请去掉其中之一。</translation>
    </message>
    <message>
        <source>@label-smoothing applies only to @loss=cross-entropy. Leave one of them out.</source>
        <translation>@label-smoothing仅适用于@loss=cross-entropy。请去掉其中之一。</translation>
    </message>
    <message>
        <source>@frozen-statistics has no effect without @freeze, @train-only or @lora. Leave it out.</source>
        <translation>@frozen-statistics 在没有 @freeze、@train-only 或 @lora 时无效。请不要设置。</translation>
    </message>
    <message>
        <source>@momentum has no effect on this optimizer. Leave it out, or give @optimizer=sgd.</source>
        <translation>@momentum对此优化器无效。请去掉它，或设置@optimizer=sgd。</translation>
    </message>
    <message>
        <source>@nesterov needs @optimizer sgd with a @momentum above 0. Give those, or leave it out.</source>
        <translation>@nesterov要求@optimizer为 SGD 且@momentum大于 0。请这样设置，或去掉它。</translation>
    </message>
    <message>
        <source>@muon-momentum has no effect on this optimizer. Leave it out, or give @optimizer=muon.</source>
        <translation>@muon-momentum 对此优化器无效。请不要设置，或设置 @optimizer=muon。</translation>
    </message>
    <message>
        <source>@final-lr has no effect on a constant learning rate. Leave it out, or give @lr-schedule=cosine.</source>
        <translation>@final-lr对恒定学习率无效。请去掉它，或设置@lr-schedule=cosine。</translation>
    </message>
    <message>
        <source>@lr-switch has no effect without @lr-schedule=cosine-linear. Leave it out, or give that.</source>
        <translation>@lr-switch仅在@lr-schedule=cosine-linear时有效。请去掉它，或这样设置。</translation>
    </message>
    <message>
        <source>@epochs and @steps both set the length of the run. Keep one.</source>
        <translation>@epochs和@steps都用于设定运行长度。请只保留一个。</translation>
    </message>
    <message>
        <source>@keep-best has no effect without @eval, and @patience always keeps the best. Leave it out.</source>
        <translation>不开启 @eval 时 @keep-best 无效，而 @patience 总会保留最佳检查点。请去掉它。</translation>
    </message>
    <message>
        <source>Give a number above {}.</source>
        <translation>请给出大于 {} 的数。</translation>
    </message>
    <message>
        <source>Give a number of {} or more.</source>
        <translation>请给出不小于 {} 的数。</translation>
    </message>
    <message>
        <source>Give a number of {} or more and below {}.</source>
        <translation>请给出不小于 {} 且小于 {} 的数。</translation>
    </message>
    <message>
        <source>Give a number from {} to {}.</source>
        <translation>请给出 {} 到 {} 之间的数。</translation>
    </message>
    <message>
        <source>{} is &apos;{}&apos;, which is out of range. Give a whole number from {} to {}.</source>
        <translation>{}为“{}”，超出范围。请给出 {} 到 {} 之间的整数。</translation>
    </message>
    <message>
        <source>{} is {}. {}</source>
        <translation>{}为 {}。{}</translation>
    </message>
    <message>
        <source>{} is given twice, as &apos;{}&apos; and &apos;{}&apos;. Keep one.</source>
        <translation>{}给出了两次，分别为“{}”和“{}”。请只保留一个。</translation>
    </message>
    <message>
        <source>{} may be gigabytes or gigabits a second. Choose @bandwidth={} or @bandwidth={}.</source>
        <translation>{} 可能是每秒吉字节，也可能是吉比特。请选择@bandwidth={}或@bandwidth={}。</translation>
    </message>
    <message>
        <source>@betas has {} number(s). Give two, as in 0.9,0.95.</source>
        <translation>@betas 有 {} 个数。请提供两个，如 0.9,0.95。</translation>
    </message>
    <message>
        <source>{} has {} numbers. Give one for all channels, or three.</source>
        <translation>{}有 {} 个数。请给出一个用于所有通道的数，或三个数。</translation>
    </message>
    <message>
        <source>draws random numbers</source>
        <translation>会抽取随机数</translation>
    </message>
    <message>
        <source>depends on self.training</source>
        <translation>依赖 self.training</translation>
    </message>
    <message>
        <source>train with @eval=off, and then </source>
        <translation>先在@eval=off下训练，然后</translation>
    </message>
    <message>
        <source>{}: {} is part of a custom autograd.Function, whose backward pass an export does not hold. Write it with plain operators: `x.detach() * 2 - x` reverses a gradient, and `x + (x.round() - x).detach()` passes one through. If it is only the derivative of the forward pass, give @as-exported=on.</source>
        <translation>{}：{} 属于自定义的 autograd.Function，导出文件不包含其反向传播。请用普通算子改写：`x.detach() * 2 - x` 可反转梯度，`x + (x.round() - x).detach()` 可直通梯度。若其反向传播就是前向传播的导数，请设置@as-exported=on。</translation>
    </message>
    <message>
        <source>{}: {} is under a reentrant torch.utils.checkpoint, from which on an export passes no gradients. Export it with use_reentrant=False or without checkpointing, for which Stagecraft has @recompute.</source>
        <translation>{}：{} 位于可重入的 torch.utils.checkpoint 之内，导出后梯度无法从这里传回。请用 use_reentrant=False 或去掉 checkpoint 后导出；Stagecraft 提供了@recompute。</translation>
    </message>
    <message>
        <source>{}: {} was under no_grad or enable_grad, but the file was decomposed and no longer says which. Export it without run_decompositions(), or @freeze what is not to be trained. To pass gradients through it, give @as-exported=on.</source>
        <translation>{}：{} 原本位于 no_grad 或 enable_grad 之内，但文件已被分解，无法再区分。请不调用 run_decompositions() 重新导出，或用@freeze冻结不需训练的部分。若要让梯度通过，请设置@as-exported=on。</translation>
    </message>
    <message>
        <source>{}: cannot be evaluated, since the loss reads an output that it lacks in eval mode. Give another @output, or @eval=off.</source>
        <translation>{}：无法评估，因为损失读取的输出在 eval 模式下不存在。请更换 @output，或设置 @eval=off。</translation>
    </message>
    <message>
        <source>{}: cannot be evaluated: {} {}, and an export does not say what model.eval() would do there. If it does the same, or the file was exported in eval mode, give @as-exported=on. Otherwise {}evaluate an export in eval mode with @weights.</source>
        <translation>{}：无法评估：{} {}，而导出文件没有说明 model.eval() 在此处的行为。若行为相同，或文件是在 eval 模式下导出的，请设置@as-exported=on。否则请{}通过@weights评估在 eval 模式下导出的文件。</translation>
    </message>
    <message>
        <source>@data {}: has no targets. Add a tensor &apos;targets&apos;, or use @loss=model.</source>
        <translation>@data {}：没有目标。请添加张量“targets”，或使用@loss=model。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the model: {}</source>
        <translation>@data {}：与模型不匹配：{}</translation>
    </message>
    <message>
        <source>@output is &apos;{}&apos;, but the model&apos;s outputs are {}.</source>
        <translation>@output为“{}”，但模型的输出是 {}。</translation>
    </message>
    <message>
        <source>@loss model: no output of the model is named &apos;loss&apos; or is one number: they are {}. Export it with its labels.</source>
        <translation>@loss为模型自带，但模型的输出中既没有名为“loss”的，也没有单个数值：它们是 {}。请带标签导出模型。</translation>
    </message>
    <message>
        <source>The loss could read any of these outputs of the model: {}. Choose one with @output.</source>
        <translation>损失可以读取模型的以下任一输出：{}。请通过@output选择一个。</translation>
    </message>
    <message>
        <source>{} cannot take effect under @loss {}. Leave it out.</source>
        <translation>{}在@loss为 {} 时无效。请去掉它。</translation>
    </message>
    <message>
        <source>@ignore-index cannot take effect on targets that are probabilities. Leave it out.</source>
        <translation>@ignore-index对概率形式的目标无效。请去掉它。</translation>
    </message>
    <message>
        <source>@weights {}: has a LoRA adapter for &apos;{}&apos;. Give the run&apos;s @lora={} and @lora-alpha {}, and its @lora-targets.</source>
        <translation>@weights {}：含有“{}”的 LoRA 适配器。请设置该运行的 @lora={}、@lora-alpha {} 及其 @lora-targets。</translation>
    </message>
    <message>
        <source>@weights {}: its &apos;{}&apos; does not fit the model. Give the run&apos;s model, and data with its classes.</source>
        <translation>@weights {}：其中的“{}”与模型不符。请提供该运行的模型，以及类别相同的数据。</translation>
    </message>
    <message>
        <source>{}: has no data for &apos;{}&apos;, and @weights lacks it or has it in another size. Export the head on the CPU.</source>
        <translation>{}：没有“{}”的数据，而@weights中缺少它或尺寸不同。请在 CPU 上导出输出头。</translation>
    </message>
    <message>
        <source>{}: has no data for &apos;{}&apos;, which no state_dict holds. Create it on the CPU before exporting, or add it to the @weights file.</source>
        <translation>{}：没有“{}”的数据，state_dict 中也不会有它。请在导出前于 CPU 上创建它，或将其加入@weights文件。</translation>
    </message>
    <message>
        <source>{}: has no data for &apos;{}&apos;: it was exported on the meta device. Give @weights FILE.</source>
        <translation>{}：没有“{}”的数据：模型是在 meta 设备上导出的。请通过@weights给出文件。</translation>
    </message>
    <message>
        <source>The model returns one number: if that is its loss, use @loss=model.</source>
        <translation>模型返回单个数值：若那是它的损失，请使用@loss=model。</translation>
    </message>
    <message>
        <source>For @loss=mse they must agree.</source>
        <translation>使用@loss=mse时两者必须一致。</translation>
    </message>
    <message>
        <source>For @loss bce they must agree.</source>
        <translation>@loss为二元交叉熵时两者必须一致。</translation>
    </message>
    <message>
        <source>For @loss bce the targets must be from 0 to 1.{}</source>
        <translation>@loss为二元交叉熵时，目标必须在 0 到 1 之间。{}</translation>
    </message>
    <message>
        <source>These targets are neither class indices nor probabilities: to predict them, use @loss=mse.{}</source>
        <translation>这些目标既不是类别索引，也不是概率：若要预测它们，请使用@loss=mse。{}</translation>
    </message>
    <message>
        <source>a target is {} {}, but the output for a sample is {} {}. {}</source>
        <translation>一个目标为 {} {}，而一个样本的输出为 {} {}。{}</translation>
    </message>
    <message>
        <source> If {0} marks what has no label, give @ignore-index={0}.</source>
        <translation>若 {0} 表示没有标签，请设置@ignore-index={0}。</translation>
    </message>
    <message>
        <source>These targets are not the probabilities of one class: use @loss=bce, or @loss=mse to predict them.</source>
        <translation>这些目标不是单一类别的概率：请使用@loss=bce，或用@loss=mse预测它们。</translation>
    </message>
    <message>
        <source>Give one class index for each row of logits.</source>
        <translation>请为每行 logits 给出一个类别索引。</translation>
    </message>
    <message>
        <source>Class indices must be whole numbers.</source>
        <translation>类别索引必须是整数。</translation>
    </message>
    <message>
        <source>it has the target {0}, but classes count from 0. To skip it, give @ignore-index={0}.</source>
        <translation>其中有目标 {0}，但类别从 0 开始编号。若要跳过它，请设置@ignore-index={0}。</translation>
    </message>
    <message>
        <source>it has {} classes, but the model has {}. Give other data, or export the model with more outputs.{}</source>
        <translation>它有 {} 个类别，而模型有 {} 个。请更换数据，或导出输出更多的模型。{}</translation>
    </message>
    <message>
        <source>@class-axis is {}, but the model&apos;s output has {} axes, of which axis 0 is the batch. Give another.</source>
        <translation>@class-axis为 {}，但模型的输出有 {} 维，且第 0 维是批次。请更改。</translation>
    </message>
    <message>
        <source>The model&apos;s output is {}, so the classes could be on axis {}. Give @class-axis.</source>
        <translation>模型的输出为 {}，类别可能位于第 {} 维。请设置@class-axis。</translation>
    </message>
    <message>
        <source>@data {}: a text teaches a model to predict each next token, but {} sees later tokens, as a masked or sequence-to-sequence model does, and would learn to copy them. Give a causal model, or a tensor file with the inputs and labels that this one needs.</source>
        <translation>@data {}：文本用于训练模型预测下一个词元，但 {} 像掩码模型或序列到序列模型一样能看到后面的词元，只会学会照抄。请使用因果模型，或给出含有此模型所需输入和标签的张量文件。</translation>
    </message>
    <message>
        <source>@data {}: its targets are the input tokens, which a causal model would learn to copy. Shift them by one position, or name them &apos;labels&apos; to have that done.</source>
        <translation>@data {}：其目标就是输入词元，因果模型只会学会照抄。请将目标移动一个位置，或将其命名为“labels”以自动移位。</translation>
    </message>
    <message>
        <source>@data {}: is read as bytes, but {} has a vocabulary of {} tokens, and so a tokenizer that the file does not hold. Tokenize the text into a tensor file, or give @byte-tokens=on to train on bytes.</source>
        <translation>@data {}：按字节读取，但 {} 的词表有 {} 个词元，需要文件中没有的分词器。请先将文本分词并存为张量文件，或设置@byte-tokens=on按字节训练。</translation>
    </message>
    <message>
        <source>&apos;{}&apos; is missing</source>
        <translation>缺少“{}”</translation>
    </message>
    <message>
        <source>&apos;{}&apos; is {}, but the model&apos;s is {}</source>
        <translation>“{}”为 {}，而模型中为 {}</translation>
    </message>
    <message>
        <source>, or the @image-size that they were made for</source>
        <translation>，或其对应的@image-size</translation>
    </message>
    <message>
        <source>deeper</source>
        <translation>更深</translation>
    </message>
    <message>
        <source>different</source>
        <translation>不同</translation>
    </message>
    <message>
        <source>@weights {}: its head is left out, and the model&apos;s own starts fresh: {}.</source>
        <translation>@weights {}：未载入其输出头，模型自己的输出头将从头训练：{}。</translation>
    </message>
    <message>
        <source>@weights {}: the model has no place for {} tensor(s) of it, such as &apos;{}&apos;.</source>
        <translation>@weights {}：其中 {} 个张量在模型中没有对应位置，如“{}”。</translation>
    </message>
    <message>
        <source>@weights {}: are for colour images, but the data&apos;s are grey. To read them as colour, give three means: @mean=0.485,0.456,0.406.</source>
        <translation>@weights {}：适用于彩色图像，而数据是灰度图像。若要按彩色读取，请给出三个均值：@mean=0.485,0.456,0.406。</translation>
    </message>
    <message>
        <source>@weights {}: {}. Give the weights of this model{}.</source>
        <translation>@weights {}：{}。请给出此模型的权重{}。</translation>
    </message>
    <message>
        <source>@weights {}: its tensors seem to be renamed: it has no &apos;{}&apos;, but others of that shape, such as &apos;{}&apos; ({} tensor(s) like that). Load it in Python, for Transformers with from_pretrained, and save model.state_dict().</source>
        <translation>@weights {}：其张量似乎被改了名：没有“{}”，却有形状相同的其他张量，如“{}”（共 {} 个这样的张量）。请在 Python 中载入（Transformers 用 from_pretrained），再保存 model.state_dict()。</translation>
    </message>
    <message>
        <source>@weights {}: has no tensor &apos;{}&apos;, and lacks {} in all, which are not just a head. Give the weights of this model.</source>
        <translation>@weights {}：没有张量“{}”，共缺少 {} 个，且不只是输出头。请给出此模型的权重。</translation>
    </message>
    <message>
        <source>@weights {}: the model lacks its &apos;{}&apos;, so these are the weights of a {} model. Give this model&apos;s, or remove from the file what is to be dropped.</source>
        <translation>@weights {}：模型中没有其中的“{}”，因此这是一个{}的模型的权重。请给出此模型的权重，或从文件中删去不需要的部分。</translation>
    </message>
    <message>
        <source>@weights {}: &apos;{}&apos; is {}, as if quantised, but the model&apos;s is {}. Give weights in floating point.</source>
        <translation>@weights {}：“{}”为 {}，似乎经过量化，而模型中为 {}。请给出浮点权重。</translation>
    </message>
    <message>
        <source>@weights {}: has different values for &apos;{}&apos; and &apos;{}&apos;, which the model ties. Export it without the tie.</source>
        <translation>@weights {}：“{}”和“{}”的值不同，而模型中两者是绑定的。请取消绑定后导出。</translation>
    </message>
    <message>
        <source>@weights {}: its names are read without their &apos;{}&apos;.</source>
        <translation>@weights {}：读取名称时去掉了“{}”。</translation>
    </message>
    <message>
        <source>@weights {}: is loaded into the model&apos;s &apos;{}*&apos;.</source>
        <translation>@weights {}：已载入模型的“{}*”。</translation>
    </message>
    <message>
        <source>@weights {}: fits the model with the prefix &apos;{}{}&apos; as well as with &apos;{}{}&apos;. Save the tensors under the model&apos;s names.</source>
        <translation>@weights {}：用前缀“{}{}”或“{}{}”都能匹配模型。请按模型中的名称保存张量。</translation>
    </message>
    <message>
        <source>@weights {}: has both &apos;{}&apos; and &apos;{}&apos;. Keep one of them.</source>
        <translation>@weights {}：同时含有“{}”和“{}”。请只保留一个。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the model: its samples are {}, but the input &apos;{}&apos; takes {}. Give other data, or export the model for this data.</source>
        <translation>@data {}：与模型不匹配：其样本为 {}，而输入“{}”需要 {}。请更换数据，或针对此数据导出模型。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the model: its samples are {}, but zoo models take float32 images as channels x height x width. Give other data, a language model, or a .pt2 model.</source>
        <translation>@data {}：与模型不匹配：其样本为 {}，而内置模型接受“通道 x 高 x 宽”的 float32 图像。请更换数据，或使用语言模型或 .pt2 模型。</translation>
    </message>
    <message>
        <source>@data {}: has {} classes, over the limit of {}. Number them from 0.</source>
        <translation>@data {}：有 {} 个类别，超过上限 {}。请从 0 开始编号。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the model: its samples are {}, but a language model takes rows of int64 tokens. Give &apos;tokens&apos;, a text file, or such tensors.</source>
        <translation>@data {}：与模型不匹配：其样本为 {}，而语言模型接受 int64 词元序列。请给出“tokens”、文本文件或这样的张量。</translation>
    </message>
    <message>
        <source>@data {}: has {} kinds of token, over the limit of {}. Number them from 0.</source>
        <translation>@data {}：有 {} 种词元，超过上限 {}。请从 0 开始编号。</translation>
    </message>
    <message>
        <source>@data {}: does not fit the model, which takes {} inputs. Give a .safetensors file with a tensor for each.</source>
        <translation>@data {}：与模型不匹配，模型需要 {} 个输入。请给出每个输入各有一个张量的 .safetensors 文件。</translation>
    </message>
    <message>
        <source>Give @data too, or leave it out.</source>
        <translation>请同时给出@data，或去掉它。</translation>
    </message>
    <message>
        <source>Export it for that size, or leave it out.</source>
        <translation>请按该尺寸导出，或去掉它。</translation>
    </message>
    <message>
        <source>@image-size cannot take effect: {} does not take images. Leave it out.</source>
        <translation>@image-size无效：{} 不接受图像。请去掉它。</translation>
    </message>
    <message>
        <source>@image-size is {}, but {} was exported for images of {}x{}. {}</source>
        <translation>@image-size为 {}，但 {} 是按 {}x{} 的图像导出的。{}</translation>
    </message>
    <message>
        <source>@data {}: holds images, but the run was trained on tensors. Give a file of such tensors.</source>
        <translation>@data {}：含有图像，但该运行是用张量训练的。请提供同类张量的文件。</translation>
    </message>
    <message>
        <source>@data {}: has one class, &apos;{}&apos;, so there is nothing to tell apart. Give the folder that has one for each class.</source>
        <translation>@data {}：只有一个类别“{}”，无从区分。请给出每个类别各有一个子文件夹的文件夹。</translation>
    </message>
    <message>
        <source>{}: has no tokenizer. Give @data as a tensor file or a folder of tokens, or @data=tokens.</source>
        <translation>{}：没有分词器。请为 @data 指定张量文件或词元文件夹，或使用 @data=tokens。</translation>
    </message>
    <message>
        <source>{}: learns from text. Give @data: a text file, a table, or a folder of them.</source>
        <translation>{}：从文本学习。请设置 @data：文本文件、表格或含有它们的文件夹。</translation>
    </message>
    <message>
        <source>@eval-every, @patience and @keep-best need test data, and {} has none. Hold some out: @test-share=0.1.</source>
        <translation>@eval-every、@patience 和 @keep-best 需要测试数据，而 {} 没有。请留出一部分：@test-share=0.1。</translation>
    </message>
    <message>
        <source>@flip cannot take effect with @no-augment. Leave one of them out, or give @flip=off.</source>
        <translation>@flip在@no-augment时无效。请去掉其中之一，或设置@flip=off。</translation>
    </message>
    <message>
        <source>{} is for Hugging Face models, and {} is none. Leave it out.</source>
        <translation>{} 只用于 Hugging Face 模型，而 {} 不是。请不要设置。</translation>
    </message>
    <message>
        <source>Export it for that length, or leave it out.</source>
        <translation>请按该长度导出，或去掉它。</translation>
    </message>
    <message>
        <source>The model never reads its input &apos;{}&apos;.</source>
        <translation>模型从不读取其输入“{}”。</translation>
    </message>
    <message>
        <source>The loss gives no gradient to {} parameter(s) with requires_grad: {}. If that is intended, @freeze says so.</source>
        <translation>有 {} 个设置了 requires_grad 的参数得不到损失的梯度：{}。若确属有意，可用@freeze注明。</translation>
    </message>
    <message>
        <source>@sequence-length cannot take effect: {} does not take rows of tokens. Leave it out.</source>
        <translation>@sequence-length无效：{} 不接受词元序列。请去掉它。</translation>
    </message>
    <message>
        <source>@sequence-length is {}, but {} was exported for {} tokens. {}</source>
        <translation>@sequence-length为 {}，但 {} 是按 {} 个词元导出的。{}</translation>
    </message>
    <message>
        <source>{}: never reads its input &apos;{}&apos;, and may read &apos;{}&apos; in its place: torch.export merges inputs that are given one example tensor. Export it with a copy for each. If the model does ignore that input, give @as-exported=on.</source>
        <translation>{}：从不读取其输入“{}”，可能转而读取了“{}”：torch.export 会合并使用同一示例张量的输入。请为每个输入各用一份副本导出。若模型确实忽略该输入，请设置@as-exported=on。</translation>
    </message>
    <message>
        <source>The model has float64 parameters. They are kept and updated as float32.</source>
        <translation>模型含有 float64 参数。它们将以 float32 保存和更新。</translation>
    </message>
    <message>
        <source>{} has a max_norm, and its rows do not follow from the inputs alone. Remove the max_norm.</source>
        <translation>{} 设有 max_norm，而其行号不只取决于输入。请去掉 max_norm。</translation>
    </message>
    <message>
        <source>{}: the parameter &apos;{}&apos; is complex. Store it as real numbers.</source>
        <translation>{}：参数“{}”是复数。请以实数存储。</translation>
    </message>
    <message>
        <source>{}: has nothing to train: the loss reaches no parameter that is not frozen. Check @freeze and requires_grad.</source>
        <translation>{}：没有可训练的内容：损失未触及任何未冻结的参数。请检查@freeze和 requires_grad。</translation>
    </message>
    <message>
        <source>The input &apos;{}&apos; is {}, for which Stagecraft makes up no samples. Give @data.</source>
        <translation>输入“{}”为 {}，Stagecraft 无法为其生成样本。请给出@data。</translation>
    </message>
    <message>
        <source>Give the run&apos;s own as MODEL, or start a new run with @weights {}.</source>
        <translation>请使用该运行原来的模型，或以@weights {} 开始新的运行。</translation>
    </message>
    <message>
        <source>Restore it, or evaluate the run&apos;s weights in this model: {}</source>
        <translation>请恢复它，或在此模型中评估该运行的权重：{}</translation>
    </message>
    <message>
        <source>its samples are not those of {}</source>
        <translation>其样本与 {} 的不同</translation>
    </message>
    <message>
        <source>it has {} training samples, but the run&apos;s had {}</source>
        <translation>它有 {} 个训练样本，而该运行的数据有 {} 个</translation>
    </message>
    <message>
        <source>To evaluate it as it is now, give @data {}.</source>
        <translation>若要按现状评估，请给出@data {}。</translation>
    </message>
    <message>
        <source>Give the run&apos;s own as @data, or resume on this with @accept-changed-data.</source>
        <translation>请将该运行原来的数据作为@data，或用@accept-changed-data在此数据上恢复。</translation>
    </message>
    <message>
        <source>Give the run&apos;s own as @data, or start a new run with @weights {}.</source>
        <translation>请将该运行原来的数据作为@data，或以@weights {} 开始新的运行。</translation>
    </message>
    <message>
        <source>{}: the model has changed: its operators, constants or shapes are not those that {} was trained with. {}</source>
        <translation>{}：模型已改变：其算子、常量或形状与训练 {} 时不同。{}</translation>
    </message>
    <message>
        <source>@test-share: {} split {} in another way, so it has trained on some of these test samples. Leave it out.</source>
        <translation>@test-share：{} 曾以另一种方式划分 {}，因此已在部分测试样本上训练过。请去掉它。</translation>
    </message>
    <message>
        <source>{}: the data has changed: {}. {}</source>
        <translation>{}：数据已改变：{}。{}</translation>
    </message>
    <message>
        <source>{} is {}, but the run&apos;s is {}</source>
        <translation>{}为 {}，而该运行的为 {}</translation>
    </message>
    <message>
        <source>@train-only or @freeze is not the run&apos;s, and its files hold only what it trains</source>
        <translation>@train-only 或 @freeze 与该运行的不同，而其文件只含训练的部分</translation>
    </message>
    <message>
        <source>the data has {} training samples, but the run&apos;s had {}</source>
        <translation>数据有 {} 个训练样本，而该运行的数据有 {} 个</translation>
    </message>
    <message>
        <source>the model&apos;s &apos;{}&apos; has another size than in the run</source>
        <translation>模型中“{}”的尺寸与该运行中的不同</translation>
    </message>
    <message>
        <source>the model lacks the run&apos;s &apos;{}&apos;, so it is another model</source>
        <translation>模型中没有该运行的“{}”，因此是另一个模型</translation>
    </message>
    <message>
        <source>@resume {}</source>
        <translation>@resume {}</translation>
    </message>
    <message>
        <source>@resume {}: {}. Keep it as it was, or start a new run with @weights {}.</source>
        <translation>@resume {}：{}。请保持原样，或以@weights {} 开始新的运行。</translation>
    </message>
    <message>
        <source>@weights: a resumed run takes its weights from its checkpoint. Leave the option out.</source>
        <translation>@weights：恢复的运行从其检查点载入权重。请去掉该设置。</translation>
    </message>
    <message>
        <source>@data: the processes cannot read the same images. Give each the same copy of the data.
  Process 0 skips{}
  Process {} skips{}</source>
        <translation>@data：各进程能读取的图像不一致。请为每个进程提供相同的数据副本。
  进程 0 跳过{}
  进程 {} 跳过{}</translation>
    </message>
    <message>
        <source>the data has {} samples</source>
        <translation>数据有 {} 个样本</translation>
    </message>
    <message>
        <source>The loss is {} in step {}. {}</source>
        <translation>第 {1} 步的损失为 {0}。{2}</translation>
    </message>
    <message>
        <source>@data: has one training sample, and the model&apos;s BatchNorm needs two. Give more.</source>
        <translation>@data：只有一个训练样本，而模型的 BatchNorm 需要两个。请给出更多样本。</translation>
    </message>
    <message>
        <source>@resume {}: the run has done {} steps, more than the {} asked for. @steps and @epochs give the total.</source>
        <translation>@resume {}：该运行已完成 {} 步，多于要求的 {} 步。@steps和@epochs指的是总数。</translation>
    </message>
    <message>
        <source>{}: a micro-batch of {} sample(s) needs at least {} for its inputs and largest node, but a device has {}. Give more @micro-batches or a smaller @batch.</source>
        <translation>{}：含 {} 个样本的微批次，其输入和最大的节点至少需要 {}，而每个设备只有 {}。请增大@micro-batches或减小@batch。</translation>
    </message>
    <message>
        <source>A prompt is empty. Give a text to continue.</source>
        <translation>提示为空。请提供要续写的文本。</translation>
    </message>
    <message>
        <source>The run does not say how its data was prepared, and that data is gone. Restore it, and try again.</source>
        <translation>该运行未记录数据的预处理方式，且原数据已不存在。请恢复数据后重试。</translation>
    </message>
    <message>
        <source>@machine {} is for planning. This runs on the devices here.</source>
        <translation>@machine {} 仅用于规划。实际在本机的设备上运行。</translation>
    </message>
    <message>
        <source>@framework {} is for planning. This runs in Stagecraft.</source>
        <translation>@framework {} 仅用于规划。此处在 Stagecraft 中运行。</translation>
    </message>
    <message>
        <source>This uses the CPU, since some process sees no GPU.</source>
        <translation>有进程看不到 GPU，因此使用 CPU。</translation>
    </message>
    <message>
        <source>This uses the CPU, since there are fewer GPUs ({}) than devices ({}).</source>
        <translation>GPU 数（{}）少于设备数（{}），因此使用 CPU。</translation>
    </message>
    <message>
        <source>@precision tf32 is for GPUs. The CPU computes in float32.</source>
        <translation>@precision tf32 仅用于 GPU。CPU 以 float32 计算。</translation>
    </message>
    <message>
        <source>@cuda-graphs is for GPUs, and has no effect on the CPU.</source>
        <translation>@cuda-graphs仅用于 GPU，在 CPU 上无效。</translation>
    </message>
    <message>
        <source>Neither one device nor a second plan can hold the model, so there is nothing to compare with. Give a smaller @batch, or more @devices.</source>
        <translation>单个设备和另一个方案都容纳不下此模型，因此无从比较。请减小 @batch，或增加 @devices。</translation>
    </message>
</context>
<context>
    <name>QAbstractFileIconProvider</name>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
</context>
<context>
    <name>QFileDialog</name>
    <message>
        <source>&amp;Look in:</source>
        <translation>查找范围(&amp;L)：</translation>
    </message>
    <message>
        <source>Files of &amp;type:</source>
        <translation>文件类型(&amp;T)：</translation>
    </message>
</context>
<context>
    <name>Quantities</name>
    <message>
        <source>devices in the pipeline</source>
        <translation>流水线中的设备数</translation>
    </message>
    <message>
        <source>stages</source>
        <translation>阶段数</translation>
    </message>
    <message>
        <source>stages per device</source>
        <translation>每台设备的阶段数</translation>
    </message>
    <message>
        <source>micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>replicas</source>
        <translation>副本数</translation>
    </message>
    <message>
        <source>devices that share each layer</source>
        <translation>分担每一层的设备数</translation>
    </message>
    <message>
        <source>replicas that divide the weights</source>
        <translation>分摊权重的副本数</translation>
    </message>
    <message>
        <source>replicas that divide the optimizer</source>
        <translation>分摊优化器的副本数</translation>
    </message>
    <message>
        <source>layers</source>
        <translation>层数</translation>
    </message>
    <message>
        <source>layers that are recomputed</source>
        <translation>重计算的层数</translation>
    </message>
    <message>
        <source>layer streams</source>
        <translation>层内流数</translation>
    </message>
    <message>
        <source>buckets of gradients</source>
        <translation>梯度的桶数</translation>
    </message>
    <message>
        <source>forks per micro-batch: K for each split pass</source>
        <translation>每个微批次的分发次数：每次被拆分的传播 K 次</translation>
    </message>
    <message>
        <source>all passes of one micro-batch</source>
        <translation>一个微批次全部传播的耗时</translation>
    </message>
    <message>
        <source>the slowest stage&apos;s part of them</source>
        <translation>其中最慢阶段的耗时</translation>
    </message>
    <message>
        <source>a device&apos;s forward pass</source>
        <translation>一台设备的前向传播</translation>
    </message>
    <message>
        <source>a device&apos;s input gradient</source>
        <translation>一台设备的输入梯度</translation>
    </message>
    <message>
        <source>a device&apos;s weight gradient</source>
        <translation>一台设备的权重梯度</translation>
    </message>
    <message>
        <source>one fork to a stream, and its join</source>
        <translation>向一个流分发并汇合一次的耗时</translation>
    </message>
    <message>
        <source>how much of the device one stream fills</source>
        <translation>一个流占用设备的比例</translation>
    </message>
    <message>
        <source>the model&apos;s weights</source>
        <translation>模型的权重</translation>
    </message>
    <message>
        <source>activations saved for one micro-batch</source>
        <translation>为一个微批次保存的激活值</translation>
    </message>
    <message>
        <source>what one micro-batch sends across the cut</source>
        <translation>一个微批次跨过切分的数据量</translation>
    </message>
    <message>
        <source>the outputs of all layers for one micro-batch</source>
        <translation>一个微批次在所有层的输出</translation>
    </message>
    <message>
        <source>a link&apos;s bandwidth</source>
        <translation>链路带宽</translation>
    </message>
    <message>
        <source>Step time</source>
        <translation>每步时间</translation>
    </message>
    <message>
        <source>Peak memory</source>
        <translation>内存峰值</translation>
    </message>
    <message>
        <source>Bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>Idle time per device</source>
        <translation>每台设备的空闲时间</translation>
    </message>
    <message>
        <source>Time spent sending</source>
        <translation>发送耗时</translation>
    </message>
</context>
<context>
    <name>RunTables</name>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Nodes per stage</source>
        <translation>各阶段节点数</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Step time</source>
        <translation>每步耗时</translation>
    </message>
    <message>
        <source>Setting</source>
        <translation>设置项</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Host</source>
        <translation>主机</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Busy in the last step</source>
        <translation>最近一步的忙碌比例</translation>
    </message>
    <message>
        <source>Peak memory of tensors</source>
        <translation>张量内存峰值</translation>
    </message>
    <message>
        <source>Busy by NVML</source>
        <translation>NVML 利用率</translation>
    </message>
    <message>
        <source>Memory by NVML</source>
        <translation>NVML 显存</translation>
    </message>
    <message>
        <source>GPU</source>
        <translation>GPU</translation>
    </message>
    <message>
        <source>%1 of %2</source>
        <translation>%1 / %2</translation>
    </message>
</context>
<context>
    <name>Settings</name>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本</translation>
    </message>
    <message>
        <source>Tensor parallel</source>
        <translation>张量并行</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次大小</translation>
    </message>
    <message>
        <source>Micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>Schedule</source>
        <translation>调度</translation>
    </message>
    <message>
        <source>Machine</source>
        <translation>机器</translation>
    </message>
    <message>
        <source>Framework</source>
        <translation>框架</translation>
    </message>
    <message>
        <source>Shard the optimizer</source>
        <translation>优化器分片</translation>
    </message>
    <message>
        <source>Shard the weights</source>
        <translation>权重分片</translation>
    </message>
    <message>
        <source>Selective recomputation</source>
        <translation>选择性重计算</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Bandwidth</source>
        <translation>带宽</translation>
    </message>
    <message>
        <source>Speeds</source>
        <translation>相对速度</translation>
    </message>
    <message>
        <source>Stage streams</source>
        <translation>阶段流</translation>
    </message>
    <message>
        <source>Sync streams</source>
        <translation>同步流</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Back end</source>
        <translation>后端</translation>
    </message>
    <message>
        <source>Objective</source>
        <translation>优化目标</translation>
    </message>
    <message>
        <source>Channels last</source>
        <translation>通道在后</translation>
    </message>
    <message>
        <source>Calibration</source>
        <translation>校准</translation>
    </message>
    <message>
        <source>Total tokens</source>
        <translation>词元总数</translation>
    </message>
    <message>
        <source>Epoch samples</source>
        <translation>每轮样本数</translation>
    </message>
    <message>
        <source>Price</source>
        <translation>价格</translation>
    </message>
    <message>
        <source>Overlap all-reduce</source>
        <translation>全归约与计算重叠</translation>
    </message>
    <message>
        <source>Cut between modules only</source>
        <translation>只在模块之间切分</translation>
    </message>
    <message>
        <source>Cuts</source>
        <translation>切分</translation>
    </message>
    <message>
        <source>Pins</source>
        <translation>固定的边界</translation>
    </message>
    <message>
        <source>Layer streams</source>
        <translation>层内流</translation>
    </message>
    <message>
        <source>Recompute</source>
        <translation>重计算</translation>
    </message>
    <message>
        <source>Recomputed blocks</source>
        <translation>重计算的块数</translation>
    </message>
    <message>
        <source>Device order</source>
        <translation>设备顺序</translation>
    </message>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Task</source>
        <translation>任务</translation>
    </message>
    <message>
        <source>Text column</source>
        <translation>文本列</translation>
    </message>
    <message>
        <source>Label column</source>
        <translation>标签列</translation>
    </message>
    <message>
        <source>Answer column</source>
        <translation>回答列</translation>
    </message>
    <message>
        <source>Image size</source>
        <translation>图像尺寸</translation>
    </message>
    <message>
        <source>Mean</source>
        <translation>均值</translation>
    </message>
    <message>
        <source>Standard deviation</source>
        <translation>标准差</translation>
    </message>
    <message>
        <source>Sequence length</source>
        <translation>序列长度</translation>
    </message>
    <message>
        <source>Test share</source>
        <translation>测试集比例</translation>
    </message>
    <message>
        <source>Mirror images</source>
        <translation>水平翻转</translation>
    </message>
    <message>
        <source>Augment</source>
        <translation>数据增强</translation>
    </message>
    <message>
        <source>Shuffle</source>
        <translation>打乱顺序</translation>
    </message>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Bytes as tokens</source>
        <translation>以字节为词元</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Class axis</source>
        <translation>类别维度</translation>
    </message>
    <message>
        <source>Ignore index</source>
        <translation>忽略的标签</translation>
    </message>
    <message>
        <source>Label smoothing</source>
        <translation>标签平滑</translation>
    </message>
    <message>
        <source>LoRA rank</source>
        <translation>LoRA 秩</translation>
    </message>
    <message>
        <source>LoRA alpha</source>
        <translation>LoRA alpha</translation>
    </message>
    <message>
        <source>LoRA targets</source>
        <translation>LoRA 目标</translation>
    </message>
    <message>
        <source>Train only</source>
        <translation>仅训练</translation>
    </message>
    <message>
        <source>No decay</source>
        <translation>不衰减</translation>
    </message>
    <message>
        <source>LR scale</source>
        <translation>学习率倍数</translation>
    </message>
    <message>
        <source>Fine-tune</source>
        <translation>微调</translation>
    </message>
    <message>
        <source>Freeze BatchNorm&apos;s statistics too</source>
        <translation>同时冻结 BatchNorm 统计量</translation>
    </message>
    <message>
        <source>Optimizer</source>
        <translation>优化器</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Momentum</source>
        <translation>动量</translation>
    </message>
    <message>
        <source>Nesterov momentum</source>
        <translation>Nesterov 动量</translation>
    </message>
    <message>
        <source>Betas</source>
        <translation>Beta 系数</translation>
    </message>
    <message>
        <source>Epsilon</source>
        <translation>Epsilon</translation>
    </message>
    <message>
        <source>Muon&apos;s momentum</source>
        <translation>Muon 动量</translation>
    </message>
    <message>
        <source>Weight decay</source>
        <translation>权重衰减</translation>
    </message>
    <message>
        <source>Clip norm</source>
        <translation>梯度裁剪</translation>
    </message>
    <message>
        <source>Warm-up steps</source>
        <translation>预热步数</translation>
    </message>
    <message>
        <source>LR schedule</source>
        <translation>学习率调度</translation>
    </message>
    <message>
        <source>Final LR</source>
        <translation>最终学习率</translation>
    </message>
    <message>
        <source>Linear after</source>
        <translation>转为线性的位置</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Epochs</source>
        <translation>轮数</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>随机种子</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Neighbouring devices that share each copy of a stage, by splitting its heads, MLPs and vocabulary</source>
        <translation>共同承担一个阶段副本的相邻设备数，它们切分注意力头、MLP 和词表</translation>
    </message>
    <message>
        <source>The order of the passes: gpipe, 1f1b, interleaved, zb-h1, zb-v, interleaved-zb, dualpipe-v, or a CSV file in PyTorch&apos;s format</source>
        <translation>各次传播的顺序：gpipe、1f1b、interleaved、zb-h1、zb-v、interleaved-zb、dualpipe-v，或 PyTorch 格式的 CSV 文件</translation>
    </message>
    <message>
        <source>The trainer to plan for: an estimate has its costs, and the planner offers only what it can run</source>
        <translation>为哪个训练框架规划：估算采用它的开销，规划器只给出它能运行的方案</translation>
    </message>
    <message>
        <source>A stage&apos;s replicas divide its optimizer state (ZeRO-1)</source>
        <translation>一个阶段的各副本分担其优化器状态（ZeRO-1）</translation>
    </message>
    <message>
        <source>A stage&apos;s replicas divide its weights, gradients and optimizer state (FSDP, ZeRO-3)</source>
        <translation>一个阶段的各副本分担其权重、梯度和优化器状态（FSDP、ZeRO-3）</translation>
    </message>
    <message>
        <source>Recomputation keeps the results of linear layers and convolutions, and repeats only the rest</source>
        <translation>重计算时保留线性层和卷积的结果，只重复其余部分</translation>
    </message>
    <message>
        <source>Whether an estimate takes images to be stored channels-last</source>
        <translation>估算是否假定图像按通道在后的布局存储</translation>
    </message>
    <message>
        <source>A profile or a run of any model on the machine&apos;s kind of GPU, which corrects the estimate</source>
        <translation>任一模型在同类 GPU 上的性能剖析或运行，用于修正估算</translation>
    </message>
    <message>
        <source>The length of the run whose time and cost are estimated, such as 1e12</source>
        <translation>用于估算时间和费用的运行长度，例如 1e12</translation>
    </message>
    <message>
        <source>The samples of an epoch, for the time and cost of a run whose data is not here</source>
        <translation>一轮的样本数，用于在数据不在本机时估算时间和费用</translation>
    </message>
    <message>
        <source>What one GPU costs for an hour, in any currency</source>
        <translation>一块 GPU 每小时的价格，货币不限</translation>
    </message>
    <message>
        <source>Activation checkpointing: keep only the input of each repeated block, or of a stage that has none, and run it again for the backward pass</source>
        <translation>激活检查点：只保留每个重复块的输入（没有重复块时保留阶段的输入），在反向传播时重新计算</translation>
    </message>
    <message>
        <source>Recompute only so many of the first blocks, in every stage or in each</source>
        <translation>只重计算最前面的这么多个块，可统一设置或逐阶段设置</translation>
    </message>
    <message>
        <source>Keep the checkpoint with the lowest test loss as best.safetensors; automatic is on to fine-tune, and with steps between evaluations</source>
        <translation>将测试损失最低的检查点保留为 best.safetensors；选“自动”时，微调或设置了评估间隔步数即启用</translation>
    </message>
    <message>
        <source>on for Stagecraft</source>
        <translation>Stagecraft 下开启</translation>
    </message>
    <message>
        <source>none</source>
        <translation>无</translation>
    </message>
    <message>
        <source>by steps or epochs</source>
        <translation>按步数或轮数</translation>
    </message>
    <message>
        <source>those of the data</source>
        <translation>按数据</translation>
    </message>
    <message>
        <source>all</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>Stagecraft|PyTorch|Megatron-LM|torchtitan</source>
        <translation>Stagecraft|PyTorch|Megatron-LM|torchtitan</translation>
    </message>
    <message>
        <source>SGD|AdamW|Muon</source>
        <translation>SGD|AdamW|Muon</translation>
    </message>
    <message>
        <source>Freeze</source>
        <translation>冻结</translation>
    </message>
    <message>
        <source>Evaluate every</source>
        <translation>评估间隔</translation>
    </message>
    <message>
        <source>Patience</source>
        <translation>早停耐心</translation>
    </message>
    <message>
        <source>Keep the best</source>
        <translation>保留最佳</translation>
    </message>
    <message>
        <source>Checkpoint every</source>
        <translation>检查点间隔</translation>
    </message>
    <message>
        <source>Loader threads</source>
        <translation>加载线程数</translation>
    </message>
    <message>
        <source>As exported</source>
        <translation>按导出的图训练</translation>
    </message>
    <message>
        <source>Tuned kernels</source>
        <translation>调优内核</translation>
    </message>
    <message>
        <source>CUDA graphs</source>
        <translation>CUDA 图</translation>
    </message>
    <message>
        <source>GPUs, or groups of CPU cores, over all processes</source>
        <translation>所有进程的 GPU 数，或 CPU 核心组数</translation>
    </message>
    <message>
        <source>Pipeline stages. If there are too few devices, stages share them</source>
        <translation>流水线的阶段数。设备不足时，多个阶段共用设备</translation>
    </message>
    <message>
        <source>Data-parallel copies of every stage, or of each</source>
        <translation>所有阶段或各阶段的数据并行副本数</translation>
    </message>
    <message>
        <source>The batch size: samples in a step, over all replicas</source>
        <translation>批次大小：所有副本在一步中处理的样本总数</translation>
    </message>
    <message>
        <source>Parts of the batch. Where the count changes the result, as under BatchNorm or dropout, its default follows from the batch and the layout alone</source>
        <translation>批次分成的份数。若它会影响结果（如使用 BatchNorm 或 dropout 时），默认值只取决于批次和布局</translation>
    </message>
    <message>
        <source>Other hardware to plan for: a machine file, or a preset, whose times are estimates</source>
        <translation>为其他硬件规划：机器文件，或时间为估算值的预设</translation>
    </message>
    <message>
        <source>The memory limit of each device, such as 16GiB</source>
        <translation>每个设备的内存上限，如 16GiB</translation>
    </message>
    <message>
        <source>The bandwidth of each link, such as 10GB/s, or 25Gb/s in bits</source>
        <translation>每条链路的带宽，如 10GB/s，或以比特计的 25Gb/s</translation>
    </message>
    <message>
        <source>The speed of each device, as a multiple of the one that was profiled</source>
        <translation>各设备的速度，以剖析所用设备的倍数表示</translation>
    </message>
    <message>
        <source>Neighbouring stages that share a device, each on its own stream</source>
        <translation>共用一个设备的相邻阶段数，每个阶段各用一条流</translation>
    </message>
    <message>
        <source>Streams that all-reduce gradients</source>
        <translation>用于梯度全归约的流数</translation>
    </message>
    <message>
        <source>bf16 and fp16 are mixed precision, fp16 with loss scaling. On GPUs, fp32 uses TF32 in convolutions, tf32 in all products, and strict-fp32 in none</source>
        <translation>bf16 和 fp16 是混合精度，fp16 带损失缩放。在 GPU 上，fp32 在卷积中使用 TF32，tf32 在所有乘法中使用，strict-fp32 则完全不用</translation>
    </message>
    <message>
        <source>Where to run; auto takes the GPUs if there are enough</source>
        <translation>在哪里运行；“自动”在 GPU 足够时使用 GPU</translation>
    </message>
    <message>
        <source>What the planner minimises: the step time, or the load of the slowest stage</source>
        <translation>规划器最小化的目标：每步时间，或最慢阶段的负载</translation>
    </message>
    <message>
        <source>All-reduce gradients in buckets during the last backward pass</source>
        <translation>在最后一次反向传播期间按桶全归约梯度</translation>
    </message>
    <message>
        <source>Cut only where a module begins or ends, as PyTorch&apos;s split_spec needs</source>
        <translation>只在模块开始或结束处切分，以满足 PyTorch 的 split_spec</translation>
    </message>
    <message>
        <source>Cut after these modules or nodes; give it once for each boundary</source>
        <translation>在这些模块或节点之后切分；每个边界指定一次</translation>
    </message>
    <message>
        <source>Fix one boundary after these nodes or modules, and let the planner place the others</source>
        <translation>将一个边界固定在这些节点或模块之后，其余由规划器安排</translation>
    </message>
    <message>
        <source>Streams for the parts of a layer and for branches, in every stage or in each</source>
        <translation>所有阶段或各阶段中，用于层内各部分和各分支的流数</translation>
    </message>
    <message>
        <source>The devices in the order in which stages take them, counted from 0</source>
        <translation>各阶段取用设备的顺序，从 0 开始编号</translation>
    </message>
    <message>
        <source>The side of the square that images are resized to, in pixels</source>
        <translation>图像缩放后的正方形边长，单位为像素</translation>
    </message>
    <message>
        <source>The mean for normalisation: one number or three, for pixels from 0 to 1</source>
        <translation>归一化的均值：一个或三个数，像素取值为 0 到 1</translation>
    </message>
    <message>
        <source>The standard deviation for normalisation: one number or three</source>
        <translation>归一化的标准差：一个或三个数</translation>
    </message>
    <message>
        <source>Tokens in a sample of text</source>
        <translation>每个文本样本的词元数</translation>
    </message>
    <message>
        <source>The fraction to hold out for evaluation, of data that comes without a split</source>
        <translation>数据没有划分时，留作评估的比例</translation>
    </message>
    <message>
        <source>Flip half of the training images horizontally, which spoils digits and letters</source>
        <translation>将一半训练图像水平翻转；不适用于数字和字母</translation>
    </message>
    <message>
        <source>Crop training images at random, and mirror them if that is on</source>
        <translation>随机裁剪训练图像，并在启用镜像时将其翻转</translation>
    </message>
    <message>
        <source>Take the samples in a new order in each epoch</source>
        <translation>每轮以新的顺序读取样本</translation>
    </message>
    <message>
        <source>Evaluate on the test data after each epoch and at the end</source>
        <translation>每轮之后及结束时在测试数据上评估</translation>
    </message>
    <message>
        <source>Take a text&apos;s bytes as the tokens, whatever the model&apos;s vocabulary</source>
        <translation>无论模型的词表多大，都把文本的字节当作词元</translation>
    </message>
    <message>
        <source>The loss function; auto follows from the model and the targets</source>
        <translation>损失函数；“自动”根据模型和目标选择</translation>
    </message>
    <message>
        <source>The model&apos;s output that the loss reads: its name, or its index from 0</source>
        <translation>损失所读取的模型输出：名称，或从 0 起的序号</translation>
    </message>
    <message>
        <source>The axis of that output that holds the classes</source>
        <translation>该输出中表示类别的维度</translation>
    </message>
    <message>
        <source>The target that the loss skips</source>
        <translation>损失跳过的目标值</translation>
    </message>
    <message>
        <source>The cross-entropy&apos;s label smoothing, in training only</source>
        <translation>交叉熵的标签平滑，仅用于训练</translation>
    </message>
    <message>
        <source>The learning rate, at its highest</source>
        <translation>学习率的峰值</translation>
    </message>
    <message>
        <source>SGD&apos;s momentum</source>
        <translation>SGD 的动量</translation>
    </message>
    <message>
        <source>Use Nesterov&apos;s form of SGD&apos;s momentum</source>
        <translation>使用 Nesterov 形式的 SGD 动量</translation>
    </message>
    <message>
        <source>The weight decay</source>
        <translation>权重衰减</translation>
    </message>
    <message>
        <source>Steps over which the learning rate first rises</source>
        <translation>学习率起初上升所用的步数</translation>
    </message>
    <message>
        <source>How the learning rate decays over the run</source>
        <translation>学习率在运行过程中如何衰减</translation>
    </message>
    <message>
        <source>The learning rate at the end of its decay</source>
        <translation>衰减结束时的学习率</translation>
    </message>
    <message>
        <source>The fraction of the run after which cosine-linear is linear</source>
        <translation>“先余弦，后线性”在运行到这一比例后转为线性</translation>
    </message>
    <message>
        <source>Steps to train, in place of a number of epochs</source>
        <translation>训练的步数，用于代替轮数</translation>
    </message>
    <message>
        <source>Passes over the training data</source>
        <translation>遍历训练数据的次数</translation>
    </message>
    <message>
        <source>The seed of the zoo&apos;s weights, shuffling, augmentation and dropout</source>
        <translation>内置模型的权重、打乱、数据增强和 dropout 所用的随机种子</translation>
    </message>
    <message>
        <source>Weights to start from: a .safetensors or .pth file, a folder, or an index of shards</source>
        <translation>初始权重：.safetensors 或 .pth 文件、文件夹，或分片的索引</translation>
    </message>
    <message>
        <source>Leave the parameters that match untrained, such as layer1.*; may be repeated</source>
        <translation>不训练匹配的参数，如 layer1.*；可指定多个</translation>
    </message>
    <message>
        <source>The data set: shapes, tokens, cifar10, cifar100, or a folder, archive, table, .safetensors, .npz or text file</source>
        <translation>数据集：shapes、tokens、cifar10、cifar100，或文件夹、压缩包、表格、.safetensors、.npz 或文本文件</translation>
    </message>
    <message>
        <source>What a Hugging Face model learns from text; auto follows from the model and the data</source>
        <translation>Hugging Face 模型从文本中学习的内容；自动则由模型和数据决定</translation>
    </message>
    <message>
        <source>The table&apos;s column of texts, prompts or messages; give it twice for pairs</source>
        <translation>表格中文本、提示或消息所在的列；句对请给出两列</translation>
    </message>
    <message>
        <source>The table&apos;s column of labels, for a classifier</source>
        <translation>表格中标签所在的列，用于分类器</translation>
    </message>
    <message>
        <source>The table&apos;s column of answers, whose tokens alone the loss counts</source>
        <translation>表格中回答所在的列，损失只计入其词元</translation>
    </message>
    <message>
        <source>Train LoRA adapters of this rank and any new head, and freeze the rest</source>
        <translation>训练此秩的 LoRA 适配器和新的头，其余冻结</translation>
    </message>
    <message>
        <source>The adapters&apos; output is multiplied by this over the rank</source>
        <translation>适配器的输出乘以此值与秩之比</translation>
    </message>
    <message>
        <source>The modules that get adapters, such as q_proj or *.attn.*; may be repeated</source>
        <translation>添加适配器的模块，如 q_proj 或 *.attn.*；可给出多个</translation>
    </message>
    <message>
        <source>Train the parameters that match, such as fc.*, and freeze the rest; may be repeated</source>
        <translation>训练匹配的参数，如 fc.*，其余冻结；可给出多个</translation>
    </message>
    <message>
        <source>The parameters that weight decay spares, such as *.bias; may be repeated</source>
        <translation>不做权重衰减的参数，如 *.bias；可给出多个</translation>
    </message>
    <message>
        <source>Multiply the learning rate of the parameters that match, as in fc.*=10; the last match wins</source>
        <translation>将匹配参数的学习率乘以倍数，如 fc.*=10；以最后一个匹配为准</translation>
    </message>
    <message>
        <source>Weight decay spares biases and norms, and the default learning rate is lower. On for a pretrained Hugging Face model</source>
        <translation>偏置和归一化层不做权重衰减，默认学习率更低。预训练的 Hugging Face 模型默认开启</translation>
    </message>
    <message>
        <source>A BatchNorm whose parameters are frozen keeps its running statistics, and uses them as in eval mode</source>
        <translation>参数被冻结的 BatchNorm 保持其运行统计量，并像 eval 模式一样使用它们</translation>
    </message>
    <message>
        <source>The optimizer, as PyTorch&apos;s of that name. Muon is for the hidden layers&apos; weights, with AdamW for the rest</source>
        <translation>优化器，与 PyTorch 的同名优化器相同。Muon 用于隐藏层的权重，其余用 AdamW</translation>
    </message>
    <message>
        <source>AdamW&apos;s two betas</source>
        <translation>AdamW 的两个 beta 系数</translation>
    </message>
    <message>
        <source>AdamW&apos;s epsilon</source>
        <translation>AdamW 的 epsilon</translation>
    </message>
    <message>
        <source>The momentum of Muon&apos;s step</source>
        <translation>Muon 更新的动量</translation>
    </message>
    <message>
        <source>Gradient clipping: the largest norm of the whole gradient, or off</source>
        <translation>梯度裁剪：整个梯度的最大范数，或 off</translation>
    </message>
    <message>
        <source>Steps between evaluations</source>
        <translation>两次评估之间的步数</translation>
    </message>
    <message>
        <source>Early stopping: end after this many evaluations without a lower test loss, and give the best weights</source>
        <translation>早停：连续这么多次评估的测试损失都未降低时结束，并给出最佳权重</translation>
    </message>
    <message>
        <source>Steps between checkpoints</source>
        <translation>两次检查点之间的步数</translation>
    </message>
    <message>
        <source>Threads that read and augment data, in each process</source>
        <translation>每个进程中读取和增强数据的线程数</translation>
    </message>
    <message>
        <source>Take the exported graph as it is, where it may differ from the model&apos;s code</source>
        <translation>即使导出的图可能与模型代码不同，也按原样使用</translation>
    </message>
    <message>
        <source>Use Stagecraft&apos;s tuned and fused kernels where they are faster than LibTorch&apos;s</source>
        <translation>在快于 LibTorch 时，使用 Stagecraft 调优和融合的内核</translation>
    </message>
    <message>
        <source>On GPUs, capture each pass once and replay it as a CUDA graph</source>
        <translation>在 GPU 上将每次传播捕获一次，之后作为 CUDA 图重放</translation>
    </message>
    <message>
        <source>every GPU, or two CPU devices</source>
        <translation>所有 GPU，或两个 CPU 设备</translation>
    </message>
    <message>
        <source>the planner&apos;s choice</source>
        <translation>由规划器选择</translation>
    </message>
    <message>
        <source>128</source>
        <translation>128</translation>
    </message>
    <message>
        <source>this one</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>a GPU&apos;s memory; no limit on the CPU</source>
        <translation>GPU 的显存；CPU 上不限</translation>
    </message>
    <message>
        <source>as measured</source>
        <translation>实测值</translation>
    </message>
    <message>
        <source>equal</source>
        <translation>相同</translation>
    </message>
    <message>
        <source>fp32</source>
        <translation>fp32</translation>
    </message>
    <message>
        <source>auto</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>on</source>
        <translation>开</translation>
    </message>
    <message>
        <source>as far as memory demands</source>
        <translation>视内存需要而定</translation>
    </message>
    <message>
        <source>from the data</source>
        <translation>由数据决定</translation>
    </message>
    <message>
        <source>ImageNet&apos;s</source>
        <translation>同 ImageNet</translation>
    </message>
    <message>
        <source>from the model</source>
        <translation>由模型决定</translation>
    </message>
    <message>
        <source>for CIFAR only</source>
        <translation>仅用于 CIFAR</translation>
    </message>
    <message>
        <source>automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>off</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>from the epochs</source>
        <translation>由轮数决定</translation>
    </message>
    <message>
        <source>the model&apos;s own</source>
        <translation>模型自带</translation>
    </message>
    <message>
        <source>nothing</source>
        <translation>无</translation>
    </message>
    <message>
        <source>all linear layers but the head</source>
        <translation>除头以外的所有线性层</translation>
    </message>
    <message>
        <source>everything</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>nothing more</source>
        <translation>无其他</translation>
    </message>
    <message>
        <source>1</source>
        <translation>1</translation>
    </message>
    <message>
        <source>0.01 for SGD; else 0.001, or 5e-5 to fine-tune</source>
        <translation>SGD 为 0.01；其他为 0.001，微调为 5e-5</translation>
    </message>
    <message>
        <source>0.9,0.999</source>
        <translation>0.9,0.999</translation>
    </message>
    <message>
        <source>0 for SGD and to fine-tune; else 0.01</source>
        <translation>SGD 和微调为 0；其他为 0.01</translation>
    </message>
    <message>
        <source>an epoch</source>
        <translation>一轮</translation>
    </message>
    <message>
        <source>5 minutes</source>
        <translation>5 分钟</translation>
    </message>
    <message>
        <source>from the cores</source>
        <translation>由核心数决定</translation>
    </message>
    <message>
        <source>Automatic|CPU|CUDA</source>
        <translation>自动|CPU|CUDA</translation>
    </message>
    <message>
        <source>Step time|Bottleneck</source>
        <translation>每步时间|瓶颈</translation>
    </message>
    <message>
        <source>Automatic|Next token|Masked tokens|Sequence to sequence|Classify texts|Classify words</source>
        <translation>自动|下一个词元|掩码词元|序列到序列|文本分类|词分类</translation>
    </message>
    <message>
        <source>Automatic|Cross-entropy|Binary cross-entropy|Mean squared error|The model&apos;s own</source>
        <translation>自动|交叉熵|二元交叉熵|均方误差|模型自带</translation>
    </message>
    <message>
        <source>Constant|Cosine|Linear|Cosine, then linear</source>
        <translation>恒定|余弦|线性|先余弦，后线性</translation>
    </message>
</context>
<context>
    <name>TilePicture</name>
    <message>
        <source>result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>block tile</source>
        <translation>块分片</translation>
    </message>
</context>
<context>
    <name>TimelinePicture</name>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Backward</source>
        <translation>反向</translation>
    </message>
    <message>
        <source>Input gradient</source>
        <translation>输入梯度</translation>
    </message>
    <message>
        <source>Weight gradient</source>
        <translation>权重梯度</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Receive</source>
        <translation>接收</translation>
    </message>
    <message>
        <source>Reduction</source>
        <translation>归约</translation>
    </message>
    <message>
        <source>Gather</source>
        <translation>权重收集</translation>
    </message>
    <message>
        <source>Collective</source>
        <translation>集合通信</translation>
    </message>
    <message>
        <source>Gradient norm</source>
        <translation>梯度范数</translation>
    </message>
    <message>
        <source>Update</source>
        <translation>更新</translation>
    </message>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
    <message>
        <source>Micro-batch %1</source>
        <translation>微批次 %1</translation>
    </message>
    <message>
        <source>%1, from %2</source>
        <translation>%1，始于 %2</translation>
    </message>
    <message>
        <source>Device %1: %2 at %3</source>
        <translation>设备 %1：%3 时为 %2</translation>
    </message>
    <message>
        <source>At its peak:</source>
        <translation>峰值时：</translation>
    </message>
    <message>
        <source>On the critical path</source>
        <translation>位于关键路径上</translation>
    </message>
    <message>
        <source>Devices: %1</source>
        <translation>设备：%1</translation>
    </message>
    <message>
        <source>Bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Device %1</source>
        <translation>设备 %1</translation>
    </message>
    <message>
        <source>estimated</source>
        <translation>估算</translation>
    </message>
    <message>
        <source>predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>limit %1</source>
        <translation>上限 %1</translation>
    </message>
    <message>
        <source>%1: %2</source>
        <translation>%1：%2</translation>
    </message>
    <message>
        <source>Critical path</source>
        <translation>关键路径</translation>
    </message>
    <message>
        <source>%1 · %2 of the step</source>
        <translation>%1 · 占每步的 %2</translation>
    </message>
</context>
<context>
    <name>TimelineRows</name>
    <message>
        <source>%1 idle</source>
        <translation>%1 台空闲</translation>
    </message>
    <message>
        <source>transfers</source>
        <translation>传输</translation>
    </message>
    <message>
        <source>collectives</source>
        <translation>集合通信</translation>
    </message>
    <message>
        <source>sync %1</source>
        <translation>同步 %1</translation>
    </message>
    <message>
        <source>sync</source>
        <translation>同步</translation>
    </message>
    <message>
        <source>Device %1</source>
        <translation>设备 %1</translation>
    </message>
    <message>
        <source>%1, stream %2</source>
        <translation>%1，流 %2</translation>
    </message>
    <message>
        <source>%1, %2 layer streams</source>
        <translation>%1，%2 个层内流</translation>
    </message>
</context>
<context>
    <name>main</name>
    <message>
        <source>A workbench for pipeline-parallel training.</source>
        <translation>流水线并行训练工作台。</translation>
    </message>
    <message>
        <source>A zoo name, a .pt2 file, a plan, a profile or runs&apos; folders; else the example.</source>
        <translation>模型库中的名称、.pt2 文件、方案、性能剖析文件或运行文件夹；省略则打开示例。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::AllRuns</name>
    <message>
        <source>All runs</source>
        <translation>所有运行</translation>
    </message>
    <message>
        <source>Filter</source>
        <translation>筛选</translation>
    </message>
    <message>
        <source>Filter by any words</source>
        <translation>按任意词筛选</translation>
    </message>
    <message>
        <source>Show the Run</source>
        <translation>查看运行</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Note</source>
        <translation>备注</translation>
    </message>
    <message>
        <source>State</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Started</source>
        <translation>开始时间</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Accuracy</source>
        <translation>准确率</translation>
    </message>
    <message>
        <source>Samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次大小</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Double-click a name or a note to change it.</source>
        <translation>双击名称或备注即可修改。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::AlternativesPanel</name>
    <message>
        <source>Alternatives</source>
        <translation>备选方案</translation>
    </message>
    <message>
        <source>Plan</source>
        <translation>方案</translation>
    </message>
    <message>
        <source>Layout</source>
        <translation>布局</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>速度</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Why not</source>
        <translation>落选原因</translation>
    </message>
    <message>
        <source>Runner-up</source>
        <translation>次优方案</translation>
    </message>
    <message>
        <source>One device</source>
        <translation>单设备</translation>
    </message>
    <message>
        <source>Data parallel</source>
        <translation>数据并行</translation>
    </message>
    <message>
        <source>Equal layers</source>
        <translation>按层数均分</translation>
    </message>
    <message>
        <source>Equal parameters</source>
        <translation>按参数量均分</translation>
    </message>
    <message>
        <source>FSDP alone</source>
        <translation>仅 FSDP</translation>
    </message>
    <message>
        <source>Megatron&apos;s layout</source>
        <translation>Megatron 布局</translation>
    </message>
    <message>
        <source>Plain pipeline</source>
        <translation>纯流水线</translation>
    </message>
    <message>
        <source>Comparing plans…</source>
        <translation>正在比较方案…</translation>
    </message>
    <message>
        <source>Comparing plans… %1</source>
        <translation>正在比较方案… %1</translation>
    </message>
    <message>
        <source>The planner&apos;s choice: %1</source>
        <translation>规划器的选择：%1</translation>
    </message>
    <message>
        <source>Planner&apos;s choice</source>
        <translation>规划器的选择</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>Adopt</source>
        <translation>采用</translation>
    </message>
    <message>
        <source>Adopt Alternative</source>
        <translation>采用备选方案</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Banner</name>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ConfusionMatrix</name>
    <message>
        <source>Confusion matrix</source>
        <translation>混淆矩阵</translation>
    </message>
    <message>
        <source>%1 taken for %2</source>
        <translation>%1 被判为 %2</translation>
    </message>
    <message>
        <source>%L1 of %L2</source>
        <translation>%L2 个中的 %L1 个</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CostStrip</name>
    <message>
        <source>Costs along the model</source>
        <translation>沿模型的开销</translation>
    </message>
    <message>
        <source>bytes at a cut</source>
        <translation>切分处的字节</translation>
    </message>
    <message>
        <source>%1, forward and backward</source>
        <translation>%1，前向与反向合计</translation>
    </message>
    <message>
        <source>A cut after it sends %1</source>
        <translation>在其后切分将发送 %1</translation>
    </message>
    <message>
        <source>time</source>
        <translation>时间</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Course</name>
    <message>
        <source>Lesson %1</source>
        <translation>第 %1 课</translation>
    </message>
    <message>
        <source>%1: its plan meets the goals before anything is changed.</source>
        <translation>%1：其方案未经改动就已达到目标。</translation>
    </message>
    <message>
        <source>%1: its solution misses a goal, or changes a setting that is not free.</source>
        <translation>%1：其答案未达到目标，或改动了不允许改的设置。</translation>
    </message>
    <message>
        <source>Show Solution</source>
        <translation>显示答案</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CutDiagram</name>
    <message>
        <source>DAG of cuts</source>
        <translation>切分的有向无环图</translation>
    </message>
    <message numerus="yes">
        <source>%n node(s), sending %1</source>
        <translation>
            <numerusform>%n 个节点，发送 %1</numerusform>
        </translation>
    </message>
    <message>
        <source>Double-click to move the nearest boundary here</source>
        <translation>双击可把最近的边界移到这里</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CutsPanel</name>
    <message>
        <source>Cut after</source>
        <translation>切分位置</translation>
    </message>
    <message numerus="yes">
        <source>%n stage(s)</source>
        <translation>
            <numerusform>%n 个阶段</numerusform>
        </translation>
    </message>
    <message>
        <source>The smallest bottleneck with which this many stages hold the cut&apos;s nodes.</source>
        <translation>用这么多阶段容纳该切分内的节点时，能达到的最小瓶颈。</translation>
    </message>
    <message>
        <source>The last stage begins after %1.</source>
        <translation>最后一个阶段始于 %1 之后。</translation>
    </message>
    <message>
        <source>The stages before it reach %1.</source>
        <translation>它之前各阶段的瓶颈为 %1。</translation>
    </message>
    <message>
        <source>Dynamic programming table</source>
        <translation>动态规划表</translation>
    </message>
    <message>
        <source>Filling the table…</source>
        <translation>正在填表…</translation>
    </message>
    <message numerus="yes">
        <source>All %Ln cut(s)</source>
        <translation>
            <numerusform>全部 %Ln 个切分</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%Ln cut(s), on the plan&apos;s path and near the selection</source>
        <translation>
            <numerusform>方案路径上及所选位置附近的 %Ln 个切分</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 · ● the plan, bottleneck %2 · ◆ the table&apos;s best, %3</source>
        <translation>%1 · ● 当前方案，瓶颈 %2 · ◆ 表中最优，%3</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::DataPicker</name>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Mirror</source>
        <translation>镜像</translation>
    </message>
    <message>
        <source>Mirror (optional)</source>
        <translation>镜像地址（可选）</translation>
    </message>
    <message>
        <source>The address of a folder with a copy of the archive, in place of its makers&apos; site</source>
        <translation>存有该压缩包副本的目录地址，用于代替官方站点</translation>
    </message>
    <message>
        <source>MD5 of the mirror&apos;s copy, if that differs</source>
        <translation>镜像副本的 MD5（与官方不同时填写）</translation>
    </message>
    <message>
        <source>%1 (generated)</source>
        <translation>%1（自动生成）</translation>
    </message>
    <message>
        <source>%1 (to download)</source>
        <translation>%1（需下载）</translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation>文件夹…</translation>
    </message>
    <message>
        <source>File or archive…</source>
        <translation>文件或压缩包…</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>Data Folder</source>
        <translation>数据文件夹</translation>
    </message>
    <message>
        <source>Data File</source>
        <translation>数据文件</translation>
    </message>
    <message>
        <source>Downloading…</source>
        <translation>正在下载…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::DeviceMap</name>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message numerus="yes">
        <source>%n device(s)</source>
        <translation>
            <numerusform>%n 台设备</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n node(s)</source>
        <translation>
            <numerusform>%n 个节点</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 idle</source>
        <translation>%1 台空闲</translation>
    </message>
    <message>
        <source>all in use</source>
        <translation>全部在用</translation>
    </message>
    <message>
        <source>Device %1, in node %2</source>
        <translation>设备 %1，位于节点 %2</translation>
    </message>
    <message>
        <source>Idle</source>
        <translation>空闲</translation>
    </message>
    <message>
        <source>Stages: %1</source>
        <translation>阶段：%1</translation>
    </message>
    <message>
        <source>%1. Numbers are stages, and bars memory.</source>
        <translation>%1。数字是阶段，色条是内存。</translation>
    </message>
    <message>
        <source>Node %1</source>
        <translation>节点 %1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Document</name>
    <message>
        <source>This is an exercise with no model behind it, so it cannot be saved as a plan.</source>
        <translation>这是一个练习，没有对应的模型，因此不能保存为方案。</translation>
    </message>
    <message>
        <source>Move Boundary</source>
        <translation>移动边界</translation>
    </message>
    <message>
        <source>Move Nodes</source>
        <translation>移动节点</translation>
    </message>
    <message>
        <source>Plan For</source>
        <translation>更换规划对象</translation>
    </message>
    <message>
        <source>Measure Again</source>
        <translation>重新测量</translation>
    </message>
    <message>
        <source>Nothing of stage %1 would be left after that cut. Choose an earlier one.</source>
        <translation>在此切分后，阶段 %1 将不剩任何节点。请选择更靠前的位置。</translation>
    </message>
    <message>
        <source>Split Stage</source>
        <translation>拆分阶段</translation>
    </message>
    <message>
        <source>A stage of a single node cannot be split.</source>
        <translation>只有一个节点的阶段无法拆分。</translation>
    </message>
    <message>
        <source>Merge Stages</source>
        <translation>合并阶段</translation>
    </message>
    <message>
        <source>Pin Boundary</source>
        <translation>固定边界</translation>
    </message>
    <message>
        <source>Unpin Boundary</source>
        <translation>取消固定边界</translation>
    </message>
    <message>
        <source>Auto-Plan</source>
        <translation>自动规划</translation>
    </message>
    <message>
        <source>Balance Stages</source>
        <translation>均衡各阶段</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::EditorPage</name>
    <message>
        <source>&amp;Pause the Schedule</source>
        <translation>暂停调度演示</translation>
    </message>
    <message>
        <source>&amp;Play the Schedule</source>
        <translation>播放调度演示</translation>
    </message>
    <message>
        <source>&amp;Split Stage</source>
        <translation>拆分阶段</translation>
    </message>
    <message>
        <source>Add a boundary after the selected node, or halve the selected or slowest stage</source>
        <translation>在所选节点之后添加边界，或把所选阶段（或最慢的阶段）一分为二</translation>
    </message>
    <message>
        <source>&amp;Merge Stages</source>
        <translation>合并阶段</translation>
    </message>
    <message>
        <source>Remove the selected boundary, or else the last one</source>
        <translation>删除所选边界；未选择时删除最后一个</translation>
    </message>
    <message>
        <source>&amp;Pin Boundary</source>
        <translation>固定边界</translation>
    </message>
    <message>
        <source>Keep the selected boundary where it is when the planner places the others</source>
        <translation>规划器放置其他边界时，保持所选边界不动</translation>
    </message>
    <message>
        <source>&amp;Balance Stages</source>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>Let the planner place the boundaries that are not pinned</source>
        <translation>由规划器放置未固定的边界</translation>
    </message>
    <message>
        <source>&amp;Auto-Plan</source>
        <translation>自动规划(&amp;A)</translation>
    </message>
    <message>
        <source>Let the planner choose the whole layout for these devices and this batch</source>
        <translation>让规划器为这些设备和这个批次选择整个布局</translation>
    </message>
    <message>
        <source>P&amp;lan For…</source>
        <translation>规划对象(&amp;L)…</translation>
    </message>
    <message>
        <source>Choose this machine, a preset, a profile or a target</source>
        <translation>选择本机、预设、性能剖析或目标</translation>
    </message>
    <message>
        <source>Meas&amp;ure Again</source>
        <translation>重新测量(&amp;U)</translation>
    </message>
    <message>
        <source>Drop the times that were measured, and time the model anew</source>
        <translation>丢弃已测的时间，重新为模型计时</translation>
    </message>
    <message>
        <source>Pin as Basel&amp;ine</source>
        <translation>固定为基线(&amp;I)</translation>
    </message>
    <message>
        <source>Compare what follows with this plan</source>
        <translation>把之后的方案与此方案比较</translation>
    </message>
    <message>
        <source>Move to the Pre&amp;vious Stage</source>
        <translation>移到上一阶段</translation>
    </message>
    <message>
        <source>Move to the Ne&amp;xt Stage</source>
        <translation>移到下一阶段</translation>
    </message>
    <message>
        <source>Split</source>
        <translation>拆分</translation>
    </message>
    <message>
        <source>Merge</source>
        <translation>合并</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>固定</translation>
    </message>
    <message>
        <source>Balance</source>
        <translation>均衡</translation>
    </message>
    <message>
        <source>Select a &amp;Node</source>
        <translation>选择节点</translation>
    </message>
    <message>
        <source>Select a Boundar&amp;y</source>
        <translation>选择边界</translation>
    </message>
    <message>
        <source>&amp;Find Nodes</source>
        <translation>查找节点</translation>
    </message>
    <message>
        <source>Zoom &amp;In</source>
        <translation>放大</translation>
    </message>
    <message>
        <source>Zoom &amp;Out</source>
        <translation>缩小</translation>
    </message>
    <message>
        <source>&amp;Fit</source>
        <translation>适应窗口</translation>
    </message>
    <message>
        <source>&amp;Expand Blocks</source>
        <translation>展开模块</translation>
    </message>
    <message>
        <source>&amp;Collapse Blocks</source>
        <translation>折叠模块</translation>
    </message>
    <message>
        <source>&amp;Shapes on Edges</source>
        <translation>在边上显示形状</translation>
    </message>
    <message>
        <source>C&amp;ritical Path</source>
        <translation>关键路径</translation>
    </message>
    <message>
        <source>Fold &amp;View Operators</source>
        <translation>折叠视图算子(&amp;V)</translation>
    </message>
    <message>
        <source>Fold &amp;Alike Devices</source>
        <translation>折叠相同的设备(&amp;A)</translation>
    </message>
    <message>
        <source>Colour the Timeline by Sta&amp;ge</source>
        <translation>时间线按阶段着色(&amp;G)</translation>
    </message>
    <message>
        <source>Fill the Window with This Pa&amp;ne</source>
        <translation>用此窗格填满窗口(&amp;N)</translation>
    </message>
    <message>
        <source>Expand or Collapse the Block</source>
        <translation>展开或折叠此模块</translation>
    </message>
    <message>
        <source>&amp;Go To</source>
        <translation>转到</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>Cuts</source>
        <translation>切分</translation>
    </message>
    <message>
        <source>Sweeps</source>
        <translation>参数扫描</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Alternatives</source>
        <translation>备选方案</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Graph</source>
        <translation>计算图</translation>
    </message>
    <message>
        <source>Inspector</source>
        <translation>检查器</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Play or pause the schedule</source>
        <translation>播放或暂停调度演示</translation>
    </message>
    <message>
        <source>Step For&amp;ward</source>
        <translation>前进一步</translation>
    </message>
    <message>
        <source>Step &amp;Back</source>
        <translation>后退一步</translation>
    </message>
    <message>
        <source>En&amp;d Playback</source>
        <translation>结束演示</translation>
    </message>
    <message>
        <source>More ways to plan</source>
        <translation>更多规划方式</translation>
    </message>
    <message>
        <source>Search nodes</source>
        <translation>搜索节点</translation>
    </message>
    <message>
        <source>By name, operator or module. Enter goes to the next match.</source>
        <translation>按名称、算子或模块搜索。按 Enter 转到下一个匹配项。</translation>
    </message>
    <message>
        <source>Colour by</source>
        <translation>着色依据</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Charts</source>
        <translation>图表</translation>
    </message>
    <message>
        <source>Tables</source>
        <translation>表格</translation>
    </message>
    <message>
        <source>Problems (%1)</source>
        <translation>问题（%1）</translation>
    </message>
    <message>
        <source>This plan</source>
        <translation>此方案</translation>
    </message>
    <message>
        <source>Baseline</source>
        <translation>基线</translation>
    </message>
    <message>
        <source>Fill the window</source>
        <translation>填满窗口</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ExportMenu</name>
    <message>
        <source>&amp;Export</source>
        <translation>导出(&amp;E)</translation>
    </message>
    <message>
        <source>Metrics as CSV…</source>
        <translation>指标（CSV）…</translation>
    </message>
    <message>
        <source>Nothing to export yet</source>
        <translation>暂无可导出的内容</translation>
    </message>
    <message>
        <source>%1 as Picture…</source>
        <translation>%1（图片）…</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Wrote %1.</source>
        <translation>已写入 %1。</translation>
    </message>
    <message>
        <source>Graph for Graphviz…</source>
        <translation>计算图（Graphviz）…</translation>
    </message>
    <message>
        <source>Predicted Trace for Perfetto…</source>
        <translation>预测的跟踪记录（Perfetto）…</translation>
    </message>
    <message>
        <source>Schedule for PyTorch…</source>
        <translation>调度表（PyTorch）…</translation>
    </message>
    <message>
        <source>Split Points for PyTorch…</source>
        <translation>切分点（PyTorch）…</translation>
    </message>
    <message>
        <source>Plan for %1…</source>
        <translation>%1 的方案…</translation>
    </message>
    <message>
        <source>Job for Slurm…</source>
        <translation>Slurm 作业…</translation>
    </message>
    <message>
        <source>Profile…</source>
        <translation>性能剖析…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Gallery</name>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>%1, %2</source>
        <translation>%1，%2</translation>
    </message>
    <message>
        <source>is %1</source>
        <translation>实为 %1</translation>
    </message>
    <message>
        <source>%1 (%2)</source>
        <translation>%1（%2）</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::GraphCanvas</name>
    <message>
        <source>Graph</source>
        <translation>计算图</translation>
    </message>
    <message>
        <source>Graphviz could not lay out the graph.</source>
        <translation>Graphviz 无法完成图的布局。</translation>
    </message>
    <message>
        <source>Laying out the graph…</source>
        <translation>正在布局计算图…</translation>
    </message>
    <message>
        <source>Reading the model…</source>
        <translation>正在读取模型…</translation>
    </message>
    <message>
        <source>Drop a model, a plan or a profile here, or use the File menu.</source>
        <translation>请把模型、方案或性能剖析文件拖到这里，或使用“文件”菜单。</translation>
    </message>
    <message>
        <source>step %1</source>
        <translation>每步 %1</translation>
    </message>
    <message>
        <source>%1, forward and backward</source>
        <translation>%1，前向与反向合计</translation>
    </message>
    <message>
        <source>%1, kept for the backward pass</source>
        <translation>%1，为反向传播保留</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::GraphView</name>
    <message>
        <source>That would take along every node of a stage. To remove the stage, merge it with its neighbour.</source>
        <translation>这样会带走某个阶段的全部节点。若要删除该阶段，请把它与相邻阶段合并。</translation>
    </message>
    <message numerus="yes">
        <source>Cut after %1 · %n tensor(s) of %2 in all</source>
        <translation>
            <numerusform>在 %1 之后切分 · %n 个张量，共 %2</numerusform>
        </translation>
    </message>
    <message>
        <source>No node has that in its name, operator or module.</source>
        <translation>没有节点的名称、算子或模块包含该内容。</translation>
    </message>
    <message numerus="yes">
        <source>%n match(es) · %1 of the time · %2 of the activation memory</source>
        <translation>
            <numerusform>%n 个匹配项 · 占时间的 %1 · 占激活内存的 %2</numerusform>
        </translation>
    </message>
    <message>
        <source>A preview. Adopt the plan to edit it.</source>
        <translation>这是预览。采用此方案后才能编辑。</translation>
    </message>
    <message numerus="yes">
        <source>%n node(s) moved</source>
        <translation>
            <numerusform>移动了 %n 个节点</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 · step %2 → %3</source>
        <translation>%1 · 每步 %2 → %3</translation>
    </message>
    <message>
        <source>%1 · ← → move it</source>
        <translation>%1 · 按 ← → 移动</translation>
    </message>
    <message>
        <source>Drag it to another stage, or press Shift+← →. Insert splits the stage after it.</source>
        <translation>把它拖到其他阶段，或按 Shift+← →。按 Insert 可在其后拆分阶段。</translation>
    </message>
    <message>
        <source>Drag a boundary or a node. Double-click a gap to split a stage there.</source>
        <translation>拖动边界或节点。双击空隙可在该处拆分阶段。</translation>
    </message>
    <message>
        <source>Double-click a gap to split the model there.</source>
        <translation>双击空隙可在该处拆分模型。</translation>
    </message>
    <message>
        <source>Between stages %1 and %2</source>
        <translation>阶段 %1 与阶段 %2 之间</translation>
    </message>
    <message>
        <source>Click to collapse</source>
        <translation>单击以折叠</translation>
    </message>
    <message numerus="yes">
        <source>Double-click to show its %n node(s)</source>
        <translation>
            <numerusform>双击以显示其中的 %n 个节点</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 in stage %2</source>
        <translation>%1，位于阶段 %2</translation>
    </message>
    <message>
        <source>Output %1</source>
        <translation>输出 %1</translation>
    </message>
    <message>
        <source>Forward %1, backward %2</source>
        <translation>前向 %1，反向 %2</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::HelpWindow</name>
    <message>
        <source>Stagecraft Manual</source>
        <translation>Stagecraft 手册（英文）</translation>
    </message>
    <message>
        <source>Search the manual</source>
        <translation>搜索手册</translation>
    </message>
    <message>
        <source>Pages</source>
        <translation>页面</translation>
    </message>
    <message>
        <source>Keys</source>
        <translation>按键</translation>
    </message>
    <message>
        <source>Drag a boundary or a node</source>
        <translation>拖动边界或节点</translation>
    </message>
    <message>
        <source>Moves it to another stage. Escape cancels.</source>
        <translation>把它移到另一个阶段。按 Esc 取消。</translation>
    </message>
    <message>
        <source>Left, Right</source>
        <translation>左、右方向键</translation>
    </message>
    <message>
        <source>Move the selected boundary, or walk along the nodes.</source>
        <translation>移动所选边界，或沿节点移动。</translation>
    </message>
    <message>
        <source>Double-click</source>
        <translation>双击</translation>
    </message>
    <message>
        <source>Splits a stage in a gap, and opens a block.</source>
        <translation>在间隙处拆分阶段，或展开块。</translation>
    </message>
    <message>
        <source>Ctrl+wheel</source>
        <translation>Ctrl+滚轮</translation>
    </message>
    <message>
        <source>Zooms a graph, a timeline or a plot at the pointer.</source>
        <translation>以指针为中心缩放计算图、时间线或曲线图。</translation>
    </message>
    <message>
        <source>Drag over a timeline</source>
        <translation>在时间线上拖动</translation>
    </message>
    <message>
        <source>Measures it. With Shift, it pans.</source>
        <translation>测量时长。按住 Shift 则平移。</translation>
    </message>
    <message>
        <source>In the views</source>
        <translation>在视图中</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::HubDialog</name>
    <message>
        <source>Open a Hugging Face Model</source>
        <translation>打开 Hugging Face 模型</translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation>文件夹…</translation>
    </message>
    <message>
        <source>File…</source>
        <translation>文件…</translation>
    </message>
    <message>
        <source>&amp;Model</source>
        <translation>模型(&amp;M)</translation>
    </message>
    <message>
        <source>A name on the Hub, a model&apos;s folder, or a config.json</source>
        <translation>Hub 上的名称、模型文件夹或 config.json</translation>
    </message>
    <message>
        <source>&amp;Data</source>
        <translation>数据(&amp;D)</translation>
    </message>
    <message>
        <source>none yet</source>
        <translation>暂不选择</translation>
    </message>
    <message>
        <source>Text, a table, or a folder of images for each class</source>
        <translation>文本、表格，或每个类别一个图像文件夹</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Inspector</name>
    <message numerus="yes">
        <source>and %n more</source>
        <translation>
            <numerusform>另有 %n 个</numerusform>
        </translation>
    </message>
    <message>
        <source>Inspector</source>
        <translation>检查器</translation>
    </message>
    <message>
        <source>Between stages %1 and %2</source>
        <translation>阶段 %1 与阶段 %2 之间</translation>
    </message>
    <message>
        <source>Pinned: the planner leaves it here.</source>
        <translation>已固定：规划器不会移动它。</translation>
    </message>
    <message numerus="yes">
        <source>Cut of %n node(s)</source>
        <translation>
            <numerusform>含 %n 个节点的切分</numerusform>
        </translation>
    </message>
    <message>
        <source>Nodes</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Estimated for</source>
        <translation>估算对象</translation>
    </message>
    <message>
        <source>Measured on</source>
        <translation>测量设备</translation>
    </message>
    <message>
        <source>Sample</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>%L1 tokens</source>
        <translation>%L1 个词元</translation>
    </message>
    <message>
        <source>Why this plan</source>
        <translation>为什么选此方案</translation>
    </message>
    <message>
        <source>How far to trust it</source>
        <translation>可信程度</translation>
    </message>
    <message>
        <source>Operator</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>Module</source>
        <translation>模块</translation>
    </message>
    <message>
        <source>Node</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>调用参数</translation>
    </message>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
    <message>
        <source>Per micro-batch</source>
        <translation>每个微批次</translation>
    </message>
    <message>
        <source>Antichain</source>
        <translation>反链</translation>
    </message>
    <message>
        <source>Tensors that cross</source>
        <translation>跨越边界的张量</translation>
    </message>
    <message>
        <source>Estimated costs</source>
        <translation>估算开销</translation>
    </message>
    <message>
        <source>Costs</source>
        <translation>开销</translation>
    </message>
    <message>
        <source>Micro-batch</source>
        <translation>微批次</translation>
    </message>
    <message numerus="yes">
        <source>%n sample(s)</source>
        <translation>
            <numerusform>%n 个样本</numerusform>
        </translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Input gradient</source>
        <translation>输入梯度</translation>
    </message>
    <message>
        <source>Weight gradient</source>
        <translation>权重梯度</translation>
    </message>
    <message>
        <source>Share of the time</source>
        <translation>时间占比</translation>
    </message>
    <message>
        <source>Kept activations</source>
        <translation>保留的激活值</translation>
    </message>
    <message>
        <source>Parameters</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>Tensor parallel</source>
        <translation>张量并行</translation>
    </message>
    <message>
        <source>A device&apos;s share</source>
        <translation>单个设备的份额</translation>
    </message>
    <message>
        <source>All-gather</source>
        <translation>全收集</translation>
    </message>
    <message>
        <source>Reduce-scatter</source>
        <translation>归约分散</translation>
    </message>
    <message>
        <source>All-reduce</source>
        <translation>全归约</translation>
    </message>
    <message>
        <source>Inputs</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Outputs</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Gain from tuned kernels</source>
        <translation>调优内核的加速比</translation>
    </message>
    <message>
        <source>Forward kernel</source>
        <translation>前向内核</translation>
    </message>
    <message>
        <source>Input-gradient kernel</source>
        <translation>输入梯度内核</translation>
    </message>
    <message>
        <source>Weight-gradient kernel</source>
        <translation>权重梯度内核</translation>
    </message>
    <message>
        <source>LibTorch&apos;s, as none was faster</source>
        <translation>LibTorch 的内核（没有更快的）</translation>
    </message>
    <message>
        <source>Matrix product</source>
        <translation>矩阵乘法</translation>
    </message>
    <message>
        <source>Depthwise convolution</source>
        <translation>逐通道卷积</translation>
    </message>
    <message>
        <source>Direct convolution</source>
        <translation>直接卷积</translation>
    </message>
    <message>
        <source>With LibTorch&apos;s</source>
        <translation>用 LibTorch 时</translation>
    </message>
    <message>
        <source>Gain</source>
        <translation>加速比</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Block tile</source>
        <translation>块分片</translation>
    </message>
    <message>
        <source>Thread tile</source>
        <translation>线程分片</translation>
    </message>
    <message>
        <source>Register tile</source>
        <translation>寄存器分片</translation>
    </message>
    <message>
        <source>Virtual threads</source>
        <translation>虚拟线程</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LaunchDialog</name>
    <message>
        <source>Start Training</source>
        <translation>开始训练</translation>
    </message>
    <message>
        <source>Train</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>It cannot start as it is.</source>
        <translation>目前无法开始。</translation>
    </message>
    <message>
        <source>Nothing stands in the way.</source>
        <translation>没有发现问题。</translation>
    </message>
    <message>
        <source>Target %1</source>
        <translation>目标 %1</translation>
    </message>
    <message>
        <source>Wherever this starts it: %1</source>
        <translation>由此启动器决定：%1</translation>
    </message>
    <message>
        <source>This machine: %1, %2</source>
        <translation>本机：%1，%2</translation>
    </message>
    <message numerus="yes">
        <source>%n core(s)</source>
        <translation>
            <numerusform>%n 个核心</numerusform>
        </translation>
    </message>
    <message>
        <source>no GPU</source>
        <translation>没有 GPU</translation>
    </message>
    <message numerus="yes">
        <source>%n GPU(s)</source>
        <translation>
            <numerusform>%n 块 GPU</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 a step, estimated</source>
        <translation>估计每步 %1</translation>
    </message>
    <message>
        <source>%1 a step, predicted</source>
        <translation>预测每步 %1</translation>
    </message>
    <message>
        <source>What</source>
        <translation>内容</translation>
    </message>
    <message>
        <source>%1 on %2, in batches of %3</source>
        <translation>%1，数据为 %2，批次大小 %3</translation>
    </message>
    <message>
        <source>generated data</source>
        <translation>生成的数据</translation>
    </message>
    <message>
        <source>Where</source>
        <translation>位置</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>%1 of %2 busy: %3</source>
        <translation>%2 台中使用 %1 台：%3</translation>
    </message>
    <message>
        <source>How long</source>
        <translation>时长</translation>
    </message>
    <message>
        <source>About %1 for %2 steps (%3)</source>
        <translation>%2 步约需 %1（%3）</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>%1 on the fullest device</source>
        <translation>最满的设备上 %1</translation>
    </message>
    <message>
        <source>%1 of %2 on the fullest device</source>
        <translation>最满的设备上 %1，上限 %2</translation>
    </message>
    <message>
        <source>Saved in</source>
        <translation>保存到</translation>
    </message>
    <message>
        <source>Choose a Target…</source>
        <translation>选择目标…</translation>
    </message>
    <message>
        <source>Plan for This Machine</source>
        <translation>为本机规划</translation>
    </message>
    <message>
        <source>This plan is for %1 × %2, which this machine does not have.</source>
        <translation>此方案需要 %1 × %2，而本机没有。</translation>
    </message>
    <message>
        <source>The plan was made for the target %1, so its times do not hold here.</source>
        <translation>此方案是为目标 %1 制定的，其时间在这里不适用。</translation>
    </message>
    <message>
        <source>The plan is for another framework, but this trains in Stagecraft.</source>
        <translation>此方案针对另一个框架，但这里用 Stagecraft 训练。</translation>
    </message>
    <message>
        <source>Plan for Stagecraft</source>
        <translation>为 Stagecraft 规划</translation>
    </message>
    <message>
        <source>%1 is training on this machine. The two would slow each other.</source>
        <translation>%1 正在本机上训练，两者会互相拖慢。</translation>
    </message>
    <message>
        <source>Stop It</source>
        <translation>停止它</translation>
    </message>
    <message>
        <source>Other programs are using %1 of the %2 GPUs.</source>
        <translation>其他程序正在使用 %2 块 GPU 中的 %1 块。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LessonPanel</name>
    <message>
        <source>Lesson</source>
        <translation>课程</translation>
    </message>
    <message>
        <source>Show all controls</source>
        <translation>显示所有控件</translation>
    </message>
    <message>
        <source>by the formula</source>
        <translation>公式计算值</translation>
    </message>
    <message>
        <source>simulated</source>
        <translation>模拟值</translation>
    </message>
    <message>
        <source>Start over</source>
        <translation>重新开始</translation>
    </message>
    <message>
        <source>Previous lesson</source>
        <translation>上一课</translation>
    </message>
    <message>
        <source>Lesson %1 of %2</source>
        <translation>第 %1 课，共 %2 课</translation>
    </message>
    <message>
        <source>From a file</source>
        <translation>来自文件</translation>
    </message>
    <message>
        <source>✓ Done</source>
        <translation>✓ 已完成</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>下一课</translation>
    </message>
    <message>
        <source>Finish</source>
        <translation>完成</translation>
    </message>
    <message>
        <source>&lt;b&gt;Predict:&lt;/b&gt; %1</source>
        <translation>&lt;b&gt;先预测：&lt;/b&gt;%1</translation>
    </message>
    <message>
        <source>&lt;b&gt;Not yet.&lt;/b&gt; %1</source>
        <translation>&lt;b&gt;还没达到。&lt;/b&gt;%1</translation>
    </message>
    <message>
        <source>Start over, and solve it yourself to mark it as done.</source>
        <translation>重新开始并自己解出，才会标记为完成。</translation>
    </message>
    <message>
        <source>Try what you like, but the task only counts with these as they were: %1. Undo, or start over.</source>
        <translation>可以随意尝试，但以下设置保持原样才算完成任务：%1。请撤销或重新开始。</translation>
    </message>
    <message>
        <source>, </source>
        <translation>、</translation>
    </message>
    <message>
        <source>&lt;b&gt;Hint %1:&lt;/b&gt; %2</source>
        <translation>&lt;b&gt;提示 %1：&lt;/b&gt;%2</translation>
    </message>
    <message>
        <source>✓ Solved</source>
        <translation>✓ 已解决</translation>
    </message>
    <message>
        <source>Your task</source>
        <translation>你的任务</translation>
    </message>
    <message>
        <source>The solution</source>
        <translation>答案</translation>
    </message>
    <message>
        <source>Show solution</source>
        <translation>显示答案</translation>
    </message>
    <message>
        <source>Next hint</source>
        <translation>下一条提示</translation>
    </message>
    <message>
        <source>Hint</source>
        <translation>提示</translation>
    </message>
    <message>
        <source>This lesson has no formula for that schedule.</source>
        <translation>本课没有适用于该调度的公式。</translation>
    </message>
    <message>
        <source>Lessons</source>
        <translation>课程</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Mark all lessons as not done</source>
        <translation>把所有课程标为未完成</translation>
    </message>
    <message>
        <source>simulated, with no training</source>
        <translation>全部为模拟，无需训练</translation>
    </message>
    <message>
        <source>%1 of %2 done</source>
        <translation>已完成 %1 / %2</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LivePlot</name>
    <message>
        <source>%1 by step</source>
        <translation>%1随步数的变化</translation>
    </message>
    <message>
        <source>%1 by epoch</source>
        <translation>%1（按轮）</translation>
    </message>
    <message>
        <source>%1 over time</source>
        <translation>%1（按时间）</translation>
    </message>
    <message>
        <source>at step %L1</source>
        <translation>第 %L1 步</translation>
    </message>
    <message>
        <source>at epoch %L1</source>
        <translation>第 %L1 轮</translation>
    </message>
    <message>
        <source>after %1</source>
        <translation>%1 之后</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::MainWindow</name>
    <message>
        <source>&amp;Open…</source>
        <translation>打开…</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>Open a model, a profile, a plan or a lesson</source>
        <translation>打开模型、性能剖析、方案或课程</translation>
    </message>
    <message>
        <source>Models, plans, profiles and lessons (*.pt2 *.json *.txt);;All files (*)</source>
        <translation>模型、方案、性能剖析和课程 (*.pt2 *.json *.txt);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Open &amp;Hugging Face Model…</source>
        <translation>打开 Hugging Face 模型…</translation>
    </message>
    <message>
        <source>Fine-tune a pretrained model on your own data</source>
        <translation>用自己的数据微调预训练模型</translation>
    </message>
    <message>
        <source>Open R&amp;un…</source>
        <translation>打开运行…</translation>
    </message>
    <message>
        <source>Watch a run that was started elsewhere, or look at one that has ended</source>
        <translation>监视在别处启动的运行，或查看已结束的运行</translation>
    </message>
    <message>
        <source>Open a Run&apos;s Folder</source>
        <translation>打开运行文件夹</translation>
    </message>
    <message>
        <source>&amp;File</source>
        <translation>文件(&amp;F)</translation>
    </message>
    <message>
        <source>Open from the &amp;Zoo</source>
        <translation>从模型库打开(&amp;Z)</translation>
    </message>
    <message>
        <source>Open &amp;Recent</source>
        <translation>最近打开(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Save Plan</source>
        <translation>保存方案(&amp;S)</translation>
    </message>
    <message>
        <source>Save Plan &amp;As…</source>
        <translation>方案另存为(&amp;A)…</translation>
    </message>
    <message>
        <source>&amp;Targets…</source>
        <translation>目标(&amp;T)…</translation>
    </message>
    <message>
        <source>&amp;Quit</source>
        <translation>退出(&amp;Q)</translation>
    </message>
    <message>
        <source>&amp;View</source>
        <translation>视图(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Theme</source>
        <translation>主题(&amp;T)</translation>
    </message>
    <message>
        <source>As the &amp;Desktop</source>
        <translation>跟随系统(&amp;D)</translation>
    </message>
    <message>
        <source>&amp;Light</source>
        <translation>浅色(&amp;L)</translation>
    </message>
    <message>
        <source>Dar&amp;k</source>
        <translation>深色(&amp;K)</translation>
    </message>
    <message>
        <source>&amp;Language</source>
        <translation>语言(&amp;L)</translation>
    </message>
    <message>
        <source>Large Text for a &amp;Projector</source>
        <translation>投影用大字体(&amp;P)</translation>
    </message>
    <message>
        <source>Full &amp;Screen</source>
        <translation>全屏(&amp;S)</translation>
    </message>
    <message>
        <source>&amp;Run</source>
        <translation>运行(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>&amp;Manual</source>
        <translation>手册(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Keys</source>
        <translation>按键(&amp;K)</translation>
    </message>
    <message>
        <source>Examples and &amp;Lessons</source>
        <translation>示例与课程(&amp;L)</translation>
    </message>
    <message>
        <source>&amp;About Stagecraft</source>
        <translation>关于 Stagecraft(&amp;A)</translation>
    </message>
    <message>
        <source>About Stagecraft</source>
        <translation>关于 Stagecraft</translation>
    </message>
    <message>
        <source>Stagecraft %1, a workbench for pipeline-parallel training.

Its own code is under the Apache License 2.0. It plots with QCustomPlot, so this program as a whole is under the GPL 3.0.</source>
        <translation>Stagecraft %1，流水线并行训练工作台。

自有代码采用 Apache License 2.0 许可。由于使用 QCustomPlot 绘图，本程序整体采用 GPL 3.0 许可。</translation>
    </message>
    <message>
        <source>&amp;Edit</source>
        <translation>编辑(&amp;E)</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Plan</source>
        <translation>方案</translation>
    </message>
    <message>
        <source>Recipe</source>
        <translation>配置</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>%1[*] – Stagecraft</source>
        <translation>%1[*] – Stagecraft</translation>
    </message>
    <message>
        <source>%1 holds no run: it has no status.json. Choose the folder that --out named, once its run has started. Data is chosen on the Recipe page.</source>
        <translation>%1 不是运行文件夹：其中没有 status.json。请在运行开始后选择 --out 指定的文件夹。数据请在“配置”页中选择。</translation>
    </message>
    <message>
        <source>Save Plan</source>
        <translation>保存方案</translation>
    </message>
    <message>
        <source>Plans (*.json)</source>
        <translation>方案 (*.json)</translation>
    </message>
    <message>
        <source>Save the plan for %1?</source>
        <translation>要保存 %1 的方案吗？</translation>
    </message>
    <message>
        <source>Unsaved Changes</source>
        <translation>未保存的更改</translation>
    </message>
    <message>
        <source>Save the changes to %1?</source>
        <translation>要保存对 %1 的更改吗？</translation>
    </message>
    <message>
        <source>Runs go on either way.</source>
        <translation>无论是否保存，运行都会继续。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::PlanForPanel</name>
    <message>
        <source>Plan for</source>
        <translation>规划对象</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次大小</translation>
    </message>
    <message>
        <source>Input size</source>
        <translation>输入大小</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>Make a Plan</source>
        <translation>规划</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>This machine</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>Target %1</source>
        <translation>目标 %1</translation>
    </message>
    <message>
        <source>Machine file…</source>
        <translation>机器文件…</translation>
    </message>
    <message>
        <source>Profile…</source>
        <translation>性能剖析…</translation>
    </message>
    <message>
        <source>Training needs at least %1, and this machine has %2. Choose a preset or a target.</source>
        <translation>训练至少需要 %1，而本机只有 %2。请选择预设或目标。</translation>
    </message>
    <message>
        <source>The model is timed here, once. A large one may take minutes.</source>
        <translation>将在本机为模型计时，只需一次。大模型可能需要几分钟。</translation>
    </message>
    <message>
        <source>The model is timed on the target.</source>
        <translation>将在目标上为模型计时。</translation>
    </message>
    <message>
        <source>The profile&apos;s times are used as they are.</source>
        <translation>直接使用性能剖析中的时间。</translation>
    </message>
    <message>
        <source>Times are estimated for that hardware. More devices make more nodes.</source>
        <translation>时间是针对该硬件的估计。设备更多则节点更多。</translation>
    </message>
    <message>
        <source>Measure Anyway</source>
        <translation>仍然测量</translation>
    </message>
    <message>
        <source>Measure and Plan</source>
        <translation>测量并规划</translation>
    </message>
    <message>
        <source>%1 has %L2 parameters.</source>
        <translation>%1 有 %L2 个参数。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::PlanForm</name>
    <message>
        <source>More options</source>
        <translation>更多选项</translation>
    </message>
    <message>
        <source>Change “%1”</source>
        <translation>更改“%1”</translation>
    </message>
    <message>
        <source>Unlimited</source>
        <translation>不限</translation>
    </message>
    <message>
        <source>Per stage</source>
        <translation>按阶段</translation>
    </message>
    <message>
        <source>Auto (%1)</source>
        <translation>自动（%1）</translation>
    </message>
    <message>
        <source>CSV file…</source>
        <translation>CSV 文件…</translation>
    </message>
    <message>
        <source>Choose a Schedule</source>
        <translation>选择调度表</translation>
    </message>
    <message>
        <source>Schedules (*.csv);;All files (*)</source>
        <translation>调度表 (*.csv);;所有文件 (*)</translation>
    </message>
    <message>
        <source>As profiled</source>
        <translation>与剖析时相同</translation>
    </message>
    <message>
        <source>Machine file…</source>
        <translation>机器文件…</translation>
    </message>
    <message>
        <source>Choose a Machine File</source>
        <translation>选择机器文件</translation>
    </message>
    <message>
        <source>Machine files (*.json)</source>
        <translation>机器文件 (*.json)</translation>
    </message>
    <message>
        <source>This machine</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>Equal</source>
        <translation>相同</translation>
    </message>
    <message>
        <source>The machine&apos;s</source>
        <translation>由机器决定</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::PlanJobs</name>
    <message>
        <source>%1 is a profile of %2, and not of this model.</source>
        <translation>%1 是 %2 的性能剖析，不属于此模型。</translation>
    </message>
    <message>
        <source>Profiling %1…</source>
        <translation>正在剖析 %1…</translation>
    </message>
    <message>
        <source>Downloading %1…</source>
        <translation>正在下载 %1…</translation>
    </message>
    <message>
        <source>Tokenizing the data for %1…</source>
        <translation>正在为 %1 对数据分词…</translation>
    </message>
    <message>
        <source>Preparing %1…</source>
        <translation>正在准备 %1…</translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation>正在规划…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Prediction</name>
    <message>
        <source>Predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>per step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>The simulated time of one training step.</source>
        <translation>模拟得到的一个训练步的耗时。</translation>
    </message>
    <message>
        <source>samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>What a step trains on, divided by its time.</source>
        <translation>每步训练的数据量除以每步耗时。</translation>
    </message>
    <message>
        <source>bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>The share of the step in which the lanes that compute are idle.</source>
        <translation>一步之中计算通道空闲的比例。</translation>
    </message>
    <message>
        <source>peak memory</source>
        <translation>内存峰值</translation>
    </message>
    <message>
        <source>tokens/s</source>
        <translation>词元/秒</translation>
    </message>
    <message>
        <source>Over all devices.</source>
        <translation>所有设备合计。</translation>
    </message>
    <message>
        <source>MFU</source>
        <translation>MFU</translation>
    </message>
    <message>
        <source>Model FLOPs utilization: the share of the devices&apos; peak that the model&apos;s own arithmetic takes.</source>
        <translation>模型算力利用率：模型自身的运算占设备峰值的比例。</translation>
    </message>
    <message>
        <source>whole run</source>
        <translation>整个运行</translation>
    </message>
    <message>
        <source>cost</source>
        <translation>费用</translation>
    </message>
    <message>
        <source>Of the whole run, at the price of a GPU for an hour.</source>
        <translation>整个运行的费用，按每 GPU 每小时的价格计算。</translation>
    </message>
    <message>
        <source>Without evaluations and checkpoints. The recipe&apos;s steps or epochs, or the total tokens, give the length of the run.</source>
        <translation>不含评估和检查点。运行长度由配置的步数或轮数，或总词元数决定。</translation>
    </message>
    <message>
        <source>The largest that fits the memory, in this layout and as many micro-batches.</source>
        <translation>在此布局和相同微批次数下，内存能容纳的最大批次。</translation>
    </message>
    <message>
        <source>Estimated</source>
        <translation>估算</translation>
    </message>
    <message>
        <source>Preview, estimated</source>
        <translation>预览（估计）</translation>
    </message>
    <message>
        <source>Preview, predicted</source>
        <translation>预览（预测）</translation>
    </message>
    <message>
        <source>Estimated, mean error %1</source>
        <translation>估算，平均误差 %1</translation>
    </message>
    <message>
        <source>step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>speed</source>
        <translation>速度</translation>
    </message>
    <message>
        <source>peak</source>
        <translation>峰值</translation>
    </message>
    <message>
        <source>Left free for CUDA, NCCL and fragmentation: %1</source>
        <translation>为 CUDA、NCCL 和碎片预留：%1</translation>
    </message>
    <message>
        <source>On the fullest device</source>
        <translation>在最满的设备上</translation>
    </message>
    <message>
        <source>per 1B tokens</source>
        <translation>每十亿词元</translation>
    </message>
    <message>
        <source>per 1M samples</source>
        <translation>每百万样本</translation>
    </message>
    <message>
        <source>largest batch</source>
        <translation>最大批次</translation>
    </message>
    <message>
        <source>none</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Predicted (CUDA graphs on)</source>
        <translation>预测（已启用 CUDA 图）</translation>
    </message>
    <message>
        <source>micro-batches/s</source>
        <translation>微批次/秒</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ProblemsPanel</name>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Nothing holds this plan back: the passes themselves take %1 of the step.</source>
        <translation>此方案没有明显的制约因素：计算本身占每步的 %1。</translation>
    </message>
    <message>
        <source>%1 (%2, speed %3)</source>
        <translation>%1（%2，速度 %3）</translation>
    </message>
    <message>
        <source>%1 (speed %2)</source>
        <translation>%1（速度 %2）</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipeDraft</name>
    <message>
        <source>%1 has not been downloaded yet.</source>
        <translation>%1 尚未下载。</translation>
    </message>
    <message>
        <source>Change %1</source>
        <translation>更改%1</translation>
    </message>
    <message>
        <source>The last change of the recipe was cancelled.</source>
        <translation>对训练配置的上一次更改已取消。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipeForm</name>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>No</source>
        <translation>否</translation>
    </message>
    <message>
        <source>Choose a file for “%1”</source>
        <translation>为“%1”选择文件</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipePage</name>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Drawn once the length of the run is known</source>
        <translation>确定运行步数后绘制</translation>
    </message>
    <message>
        <source>Revert</source>
        <translation>还原</translation>
    </message>
    <message>
        <source>Not in use yet</source>
        <translation>尚未生效</translation>
    </message>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Optimizer</source>
        <translation>优化器</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>What to train</source>
        <translation>训练内容</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Launcher</source>
        <translation>启动器</translation>
    </message>
    <message>
        <source>none, or: mpiexec -n 2</source>
        <translation>无，或如 mpiexec -n 2</translation>
    </message>
    <message>
        <source>What goes before the command, such as “mpiexec -n 2” or “srun -N 2 --gpus-per-node 4”</source>
        <translation>加在命令之前的内容，例如“mpiexec -n 2”或“srun -N 2 --gpus-per-node 4”</translation>
    </message>
    <message>
        <source>Folder for runs</source>
        <translation>运行文件夹</translation>
    </message>
    <message>
        <source>Under a launcher, one that all machines see</source>
        <translation>使用启动器时，须为所有机器都能访问的文件夹</translation>
    </message>
    <message>
        <source>Choose a folder for runs</source>
        <translation>选择存放运行的文件夹</translation>
    </message>
    <message>
        <source> s</source>
        <translation> 秒</translation>
    </message>
    <message>
        <source>automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Stall timeout</source>
        <translation>停滞超时</translation>
    </message>
    <message>
        <source>The run fails after so long without progress</source>
        <translation>超过此时间仍无进展，则运行失败</translation>
    </message>
    <message>
        <source>Command</source>
        <translation>命令</translation>
    </message>
    <message>
        <source>Launch</source>
        <translation>启动</translation>
    </message>
    <message>
        <source>over %L1 steps</source>
        <translation>共 %L1 步</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Recovery</name>
    <message>
        <source>Unsaved edits would not survive a crash: %1</source>
        <translation>若程序崩溃，未保存的编辑将丢失：%1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RemoteBrowser</name>
    <message>
        <source>Data on %1</source>
        <translation>%1 上的数据</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>&amp;Up</source>
        <translation>上一级(&amp;U)</translation>
    </message>
    <message>
        <source>C&amp;hoose</source>
        <translation>选择(&amp;H)</translation>
    </message>
    <message>
        <source>Connecting…</source>
        <translation>正在连接…</translation>
    </message>
    <message>
        <source>Choose a file or a folder. A double click opens a folder.</source>
        <translation>请选择文件或文件夹。双击可打开文件夹。</translation>
    </message>
    <message>
        <source>Only a part of this folder is listed.</source>
        <translation>只列出了此文件夹的一部分。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RemoteLink</name>
    <message>
        <source>fetching…</source>
        <translation>正在取回结果…</translation>
    </message>
    <message>
        <source>fetched</source>
        <translation>已取回</translation>
    </message>
    <message>
        <source>%1 The job does not depend on this connection.</source>
        <translation>%1作业不依赖此连接。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ResultsPage</name>
    <message>
        <source>Model for Transformers…</source>
        <translation>用于 Transformers 的模型…</translation>
    </message>
    <message>
        <source>Adapter for PEFT…</source>
        <translation>用于 PEFT 的适配器…</translation>
    </message>
    <message>
        <source>Weights…</source>
        <translation>权重…</translation>
    </message>
    <message>
        <source>Fetch the run&apos;s results for its weights</source>
        <translation>取回运行结果后才有权重</translation>
    </message>
    <message>
        <source>Stop the run for its weights</source>
        <translation>停止运行后才有权重</translation>
    </message>
    <message>
        <source>Scores as CSV…</source>
        <translation>得分（CSV）…</translation>
    </message>
    <message>
        <source>Samples as CSV…</source>
        <translation>样本（CSV）…</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Wrote %1.</source>
        <translation>已写入 %1。</translation>
    </message>
    <message>
        <source>Export into</source>
        <translation>导出到</translation>
    </message>
    <message>
        <source>%1 exists, or lies in what is copied. Choose another folder.</source>
        <translation>%1 已存在，或位于被复制的内容之中。请选择其他文件夹。</translation>
    </message>
    <message>
        <source>Copying to %1…</source>
        <translation>正在复制到 %1…</translation>
    </message>
    <message>
        <source>Accuracy by class</source>
        <translation>各类别准确率</translation>
    </message>
    <message>
        <source>Confusion matrix</source>
        <translation>混淆矩阵</translation>
    </message>
    <message>
        <source>true classes down, predictions across</source>
        <translation>行为真实类别，列为预测</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Evaluate the run&apos;s newest weights on its test data, or else on its training data</source>
        <translation>在测试数据上评估该运行的最新权重；没有测试数据则用训练数据</translation>
    </message>
    <message>
        <source>Try a File…</source>
        <translation>试用文件…</translation>
    </message>
    <message>
        <source>An image, a table, a text with an input on each line, or tensors</source>
        <translation>图像、表格、每行一条输入的文本，或张量</translation>
    </message>
    <message>
        <source>Inputs</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Try a Folder…</source>
        <translation>试用文件夹…</translation>
    </message>
    <message>
        <source>All images or texts in it</source>
        <translation>其中的所有图像或文本</translation>
    </message>
    <message>
        <source>Prompt</source>
        <translation>提示</translation>
    </message>
    <message>
        <source>Try a prompt, and press Enter</source>
        <translation>输入提示并按回车</translation>
    </message>
    <message>
        <source>The model, the scores or the samples</source>
        <translation>模型、得分或样本</translation>
    </message>
    <message>
        <source>No runs yet. What a run has learnt appears here.</source>
        <translation>还没有运行。运行学到的内容会显示在这里。</translation>
    </message>
    <message>
        <source>Evaluate the run class by class, or try it on new inputs.</source>
        <translation>按类别评估该运行，或在新的输入上试用。</translation>
    </message>
    <message>
        <source>Try an Image…</source>
        <translation>试用图像…</translation>
    </message>
    <message>
        <source>Evaluating…</source>
        <translation>正在评估…</translation>
    </message>
    <message>
        <source>Predicting…</source>
        <translation>正在预测…</translation>
    </message>
    <message>
        <source>Test samples: %L1</source>
        <translation>测试样本：%L1</translation>
    </message>
    <message>
        <source>Training samples: %L1</source>
        <translation>训练样本：%L1</translation>
    </message>
    <message>
        <source>Loss: %1</source>
        <translation>损失：%1</translation>
    </message>
    <message>
        <source>Perplexity: %1</source>
        <translation>困惑度：%1</translation>
    </message>
    <message>
        <source>Accuracy: %1</source>
        <translation>准确率：%1</translation>
    </message>
    <message>
        <source>Class</source>
        <translation>类别</translation>
    </message>
    <message>
        <source>Accuracy</source>
        <translation>准确率</translation>
    </message>
    <message>
        <source>what you try appears here</source>
        <translation>试用的结果显示在这里</translation>
    </message>
    <message>
        <source>no mistakes</source>
        <translation>没有错误</translation>
    </message>
    <message>
        <source>the worst mistakes</source>
        <translation>最严重的错误</translation>
    </message>
    <message>
        <source>%1 taken for %2: %3 of %4</source>
        <translation>%1 被判为 %2：%4 个中的 %3 个</translation>
    </message>
    <message>
        <source>Predictions: %L1</source>
        <translation>预测：%L1 条</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Run</name>
    <message>
        <source>Starting…</source>
        <translation>正在启动…</translation>
    </message>
    <message>
        <source>Queued</source>
        <translation>排队中</translation>
    </message>
    <message>
        <source>Queued as job %1</source>
        <translation>排队中，作业 %1</translation>
    </message>
    <message>
        <source>Queued as job %1: %2</source>
        <translation>排队中，作业 %1：%2</translation>
    </message>
    <message>
        <source>Unreachable</source>
        <translation>无法连接</translation>
    </message>
    <message>
        <source>Training</source>
        <translation>训练中</translation>
    </message>
    <message>
        <source>Pausing…</source>
        <translation>正在暂停…</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>Changing the plan…</source>
        <translation>正在切换方案…</translation>
    </message>
    <message>
        <source>Stopping…</source>
        <translation>正在停止…</translation>
    </message>
    <message>
        <source>Finished</source>
        <translation>已完成</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Cancelled</source>
        <translation>已取消</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
    <message>
        <source>The trainer ended without giving a reason. See the log.</source>
        <translation>训练进程已退出，但未给出原因。请查看日志。</translation>
    </message>
    <message>
        <source>The trainer was killed, or its machine went down. Resume goes on from the last checkpoint.</source>
        <translation>训练进程被终止，或所在机器已宕机。“继续”将从最近的检查点恢复。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunActions</name>
    <message>
        <source>&amp;Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Finish the step, and save a checkpoint and the weights</source>
        <translation>完成当前步，并保存检查点和权重</translation>
    </message>
    <message>
        <source>Re-plan from This R&amp;un</source>
        <translation>根据此运行重新规划</translation>
    </message>
    <message>
        <source>Resume on &amp;Changed Data</source>
        <translation>在已更改的数据上继续(&amp;C)</translation>
    </message>
    <message>
        <source>Open Its P&amp;lan</source>
        <translation>打开其方案</translation>
    </message>
    <message>
        <source>Show Its &amp;Folder</source>
        <translation>显示其文件夹</translation>
    </message>
    <message>
        <source>Copy the Command to Resu&amp;me It</source>
        <translation>复制继续运行的命令</translation>
    </message>
    <message>
        <source>Locate the Data…</source>
        <translation>查找数据…</translation>
    </message>
    <message>
        <source>Open Its Plan</source>
        <translation>打开其方案</translation>
    </message>
    <message>
        <source>Locate the Data</source>
        <translation>查找数据</translation>
    </message>
    <message>
        <source>The run&apos;s data is no longer at %1. Where is it now?</source>
        <translation>此运行的数据已不在 %1。它现在在哪里？</translation>
    </message>
    <message>
        <source>The run resumes only if the samples are the same.</source>
        <translation>只有样本相同，运行才会继续。</translation>
    </message>
    <message>
        <source>File…</source>
        <translation>文件…</translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation>文件夹…</translation>
    </message>
    <message>
        <source>&amp;Pause</source>
        <translation>暂停</translation>
    </message>
    <message>
        <source>&amp;Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Train Fu&amp;rther…</source>
        <translation>追加训练…</translation>
    </message>
    <message>
        <source>T&amp;ry Again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>&amp;Cancel Job</source>
        <translation>取消作业(&amp;C)</translation>
    </message>
    <message>
        <source>Reconnec&amp;t</source>
        <translation>重新连接(&amp;T)</translation>
    </message>
    <message>
        <source>Fetch Resul&amp;ts</source>
        <translation>取回结果(&amp;T)</translation>
    </message>
    <message>
        <source>Take It Off the L&amp;ist</source>
        <translation>从列表中移除</translation>
    </message>
    <message>
        <source>Move It to the Tras&amp;h…</source>
        <translation>移至回收站…</translation>
    </message>
    <message>
        <source>Train Further</source>
        <translation>追加训练</translation>
    </message>
    <message>
        <source>Steps in all. A falling learning rate is spread over the new total.</source>
        <translation>总步数。学习率的衰减将按新的总步数计算。</translation>
    </message>
    <message>
        <source>Remove Run</source>
        <translation>删除运行</translation>
    </message>
    <message>
        <source>Move %1 to the trash? Its folder on the target stays.</source>
        <translation>要将 %1 移到回收站吗？它在目标上的文件夹会保留。</translation>
    </message>
    <message>
        <source>Move %1 to the trash, with its weights and checkpoints?</source>
        <translation>要把 %1 连同其权重和检查点移至回收站吗？</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunList</name>
    <message>
        <source>%1 cannot be created. Choose another folder for runs on the Recipe page.</source>
        <translation>无法创建 %1。请在“配置”页中另选运行文件夹。</translation>
    </message>
    <message>
        <source>%1 cannot be moved to the trash. Stop the run, or delete the folder yourself.</source>
        <translation>无法把 %1 移至回收站。请先停止运行，或手动删除该文件夹。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunPlots</name>
    <message>
        <source>predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>Utilization</source>
        <translation>利用率</translation>
    </message>
    <message>
        <source>Memory (MiB)</source>
        <translation>内存（MiB）</translation>
    </message>
    <message>
        <source>Utilization by device</source>
        <translation>各设备利用率</translation>
    </message>
    <message>
        <source>Horizontal axis</source>
        <translation>横轴</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Epochs</source>
        <translation>轮数</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Smoothing</source>
        <translation>平滑</translation>
    </message>
    <message>
        <source>Log scale</source>
        <translation>对数坐标</translation>
    </message>
    <message>
        <source>For the loss and the learning rate</source>
        <translation>用于损失和学习率</translation>
    </message>
    <message>
        <source>%1 checkpoint   %2 pause   %3 new plan</source>
        <translation>%1 检查点   %2 暂停   %3 新方案</translation>
    </message>
    <message>
        <source>Ctrl+wheel zooms, dragging pans, and F or a double click follows the run again.</source>
        <translation>Ctrl+滚轮缩放，拖动平移，按 F 或双击可重新跟随运行。</translation>
    </message>
    <message>
        <source>training</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>test</source>
        <translation>测试</translation>
    </message>
    <message>
        <source>top 1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>top 5</source>
        <translation>Top-5</translation>
    </message>
    <message>
        <source>rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>measured</source>
        <translation>实测</translation>
    </message>
    <message>
        <source>device %1</source>
        <translation>设备 %1</translation>
    </message>
    <message>
        <source>the stronger the colour, the busier</source>
        <translation>颜色越浓越忙</translation>
    </message>
    <message>
        <source>mean of the devices</source>
        <translation>各设备均值</translation>
    </message>
    <message>
        <source>fullest device</source>
        <translation>占用最高的设备</translation>
    </message>
    <message>
        <source>Measured after each epoch</source>
        <translation>每轮结束后测量</translation>
    </message>
    <message>
        <source>Waiting for the first step</source>
        <translation>等待第一步完成</translation>
    </message>
    <message>
        <source>Not measured</source>
        <translation>未测量</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunSummary</name>
    <message>
        <source>%1 · step %L2 of %L3</source>
        <translation>%1 · 第 %L2 / %L3 步</translation>
    </message>
    <message>
        <source>Differences between the runs</source>
        <translation>各运行之间的差异</translation>
    </message>
    <message>
        <source>Progress of the run</source>
        <translation>运行进度</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Tokens/s</source>
        <translation>词元/秒</translation>
    </message>
    <message>
        <source>Time left</source>
        <translation>剩余时间</translation>
    </message>
    <message>
        <source>Time taken</source>
        <translation>已用时间</translation>
    </message>
    <message>
        <source>Samples/s (predicted: %1)</source>
        <translation>样本/秒（预测：%1）</translation>
    </message>
    <message>
        <source>Samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>Loss (scale: %L1)</source>
        <translation>损失（缩放：%L1）</translation>
    </message>
    <message>
        <source>Test perplexity</source>
        <translation>测试困惑度</translation>
    </message>
    <message>
        <source>Samples/s (waiting for data)</source>
        <translation>样本/秒（正在等待数据）</translation>
    </message>
    <message>
        <source>on %1</source>
        <translation>位于 %1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunTimeline</name>
    <message>
        <source>Error per stage</source>
        <translation>各阶段误差</translation>
    </message>
    <message>
        <source>Continue Under This Plan</source>
        <translation>按此方案继续</translation>
    </message>
    <message>
        <source>Open in Editor</source>
        <translation>在编辑器中打开</translation>
    </message>
    <message>
        <source>Stop after this step, and go on from its checkpoint</source>
        <translation>完成当前步后停止，再从该检查点继续</translation>
    </message>
    <message>
        <source>Edit the plan under the corrected costs</source>
        <translation>基于校正后的开销编辑方案</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>of its passes in one step</source>
        <translation>按一步内的计算时间计</translation>
    </message>
    <message>
        <source>A better plan</source>
        <translation>更优方案</translation>
    </message>
    <message>
        <source>The run goes on under the new plan, from a checkpoint.</source>
        <translation>运行将从检查点起按新方案继续。</translation>
    </message>
    <message>
        <source>No step has been measured yet</source>
        <translation>尚未测得任何一步</translation>
    </message>
    <message>
        <source>Correct each stage&apos;s costs by what was measured, and plan again. The batch and the micro-batches stay, so the weights come out the same.</source>
        <translation>用实测结果校正各阶段的开销，然后重新规划。批次和微批次保持不变，因此得到的权重相同。</translation>
    </message>
    <message>
        <source>predicted %1 · measured %2 (%3)</source>
        <translation>预测 %1 · 实测 %2（%3）</translation>
    </message>
    <message>
        <source>measured; this run keeps no profile to predict from</source>
        <translation>实测；此运行未保存可供预测的性能剖析</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>Measured</source>
        <translation>实测</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Backward</source>
        <translation>反向</translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation>正在规划…</translation>
    </message>
    <message>
        <source>Under the corrected costs this plan is predicted to take %1 a step, and the planner finds none that is clearly faster.</source>
        <translation>按校正后的开销，此方案预计每步耗时 %1，规划器未找到明显更快的方案。</translation>
    </message>
    <message>
        <source>Predicted under the corrected costs: %1 a step instead of %2 (%3).
Nodes per stage: %4 · replicas: %5 · schedule: %6</source>
        <translation>按校正后的开销预测：每步耗时由 %2 降至 %1（%3）。
各阶段节点数：%4 · 副本数：%5 · 调度：%6</translation>
    </message>
    <message>
        <source>Again</source>
        <translation>再次规划</translation>
    </message>
    <message>
        <source>Re-plan from This Run</source>
        <translation>根据此运行重新规划</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunsPage</name>
    <message>
        <source>Runs</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>tick to compare</source>
        <translation>勾选以对比</translation>
    </message>
    <message>
        <source>Table</source>
        <translation>表格</translation>
    </message>
    <message>
        <source>Sort and filter all runs, name them and add notes</source>
        <translation>排序和筛选所有运行，为其命名并添加备注</translation>
    </message>
    <message>
        <source>No runs yet. Train the plan, or open the folder of a run started elsewhere.</source>
        <translation>还没有运行。请训练当前方案，或打开在别处启动的运行的文件夹。</translation>
    </message>
    <message>
        <source>More</source>
        <translation>更多</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>This run has no log.</source>
        <translation>此运行没有日志。</translation>
    </message>
    <message>
        <source>Views of the run</source>
        <translation>运行视图</translation>
    </message>
    <message>
        <source>Metrics</source>
        <translation>指标</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>Show the Log</source>
        <translation>查看日志</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SampleView</name>
    <message>
        <source>%L1 to train, %L2 to test</source>
        <translation>训练 %L1 个，测试 %L2 个</translation>
    </message>
    <message>
        <source>up to %1 tokens</source>
        <translation>最多 %1 个词元</translation>
    </message>
    <message>
        <source>%1 tokens</source>
        <translation>%1 个词元</translation>
    </message>
    <message numerus="yes">
        <source>%Ln class(es)</source>
        <translation>
            <numerusform>%Ln 个类别</numerusform>
        </translation>
    </message>
    <message>
        <source>Choose a text file, a table, or a folder of them.</source>
        <translation>请选择文本文件、表格或含有它们的文件夹。</translation>
    </message>
    <message>
        <source>The tensors go to the model as they are.</source>
        <translation>张量将原样送入模型。</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Loading samples…</source>
        <translation>正在加载样本…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StageModel</name>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Nodes</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Choosing another swaps the two devices&apos; stages.</source>
        <translation>选择另一个设备会交换这两个设备上的阶段。</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本</translation>
    </message>
    <message>
        <source>Copies of the stage. Devices are added if they need them.</source>
        <translation>该阶段的副本数。需要时会自动增加设备。</translation>
    </message>
    <message>
        <source>Streams</source>
        <translation>流</translation>
    </message>
    <message>
        <source>Layer streams: they run parts of one layer, and independent branches, side by side.</source>
        <translation>层内流：并行执行同一层的各部分以及相互独立的分支。</translation>
    </message>
    <message>
        <source>Recompute</source>
        <translation>重计算</translation>
    </message>
    <message>
        <source>Keeps only the input of each repeated block, or of a stage that has none, and runs it again for the backward pass. 3/8 means three blocks of eight.</source>
        <translation>只保留每个重复块的输入（没有重复块时保留阶段的输入），在反向传播时重新计算。3/8 表示八个块中的三个。</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>负载</translation>
    </message>
    <message>
        <source>Passes and transfers for one micro-batch, divided by the replicas.</source>
        <translation>一个微批次的计算与传输时间，除以副本数。</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>The peak on the stage&apos;s device, against the limit if there is one.</source>
        <translation>该阶段所在设备的峰值；如有上限，则与上限对比。</translation>
    </message>
    <message>
        <source>%1 of %2</source>
        <translation>%1 / %2</translation>
    </message>
    <message>
        <source>Change Device</source>
        <translation>更改设备</translation>
    </message>
    <message>
        <source>Change Stage %1</source>
        <translation>更改阶段 %1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StageTable</name>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StatusBar</name>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Show the active run</source>
        <translation>显示正在进行的运行</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SweepPanel</name>
    <message>
        <source>Sweeps</source>
        <translation>参数扫描</translation>
    </message>
    <message>
        <source>layer</source>
        <translation>层内</translation>
    </message>
    <message>
        <source>stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>pipeline</source>
        <translation>流水线</translation>
    </message>
    <message>
        <source>replicas</source>
        <translation>副本</translation>
    </message>
    <message numerus="yes">
        <source>%n micro-batch(es)</source>
        <translation>
            <numerusform>%n 个微批次</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n layer stream(s)</source>
        <translation>
            <numerusform>%n 条层内流</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n stage stream(s)</source>
        <translation>
            <numerusform>%n 条阶段流</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>A pipeline over %n device(s)</source>
        <translation>
            <numerusform>%n 个设备上的流水线</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>Replicas on %n device(s)</source>
        <translation>
            <numerusform>%n 个设备上的副本</numerusform>
        </translation>
    </message>
    <message>
        <source>samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>micro-batches/s</source>
        <translation>微批次/秒</translation>
    </message>
    <message>
        <source>Estimated %1</source>
        <translation>估算的%1</translation>
    </message>
    <message>
        <source>Predicted %1</source>
        <translation>预测的%1</translation>
    </message>
    <message>
        <source>the dotted line is this plan</source>
        <translation>虚线为当前方案</translation>
    </message>
    <message>
        <source>hollow points exceed the memory</source>
        <translation>空心点超出内存上限</translation>
    </message>
    <message>
        <source>still planning…</source>
        <translation>仍在规划…</translation>
    </message>
    <message>
        <source>Micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>Streams</source>
        <translation>流</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>%1: %2 %3 (%4)</source>
        <translation>%1：%2 %3（%4）</translation>
    </message>
    <message>
        <source>%1 · click or press Enter to adopt</source>
        <translation>%1 · 单击或按 Enter 采用</translation>
    </message>
    <message>
        <source>%1 · exceeds the memory</source>
        <translation>%1 · 超出内存上限</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::TargetRows</name>
    <message>
        <source>Copy the data there</source>
        <translation>将数据复制到目标</translation>
    </message>
    <message>
        <source>Run on</source>
        <translation>运行位置</translation>
    </message>
    <message>
        <source>This machine, an SSH host or a Slurm cluster</source>
        <translation>本机、SSH 主机或 Slurm 集群</translation>
    </message>
    <message>
        <source>Manage the targets</source>
        <translation>管理目标</translation>
    </message>
    <message>
        <source>the same path or name</source>
        <translation>相同的路径或名称</translation>
    </message>
    <message>
        <source>Data there</source>
        <translation>目标上的数据</translation>
    </message>
    <message>
        <source>The path of the same data on the target</source>
        <translation>同一份数据在目标上的路径</translation>
    </message>
    <message>
        <source>Browse the target</source>
        <translation>浏览目标</translation>
    </message>
    <message>
        <source>It is copied once, and again only if it changes</source>
        <translation>只复制一次，内容变化时才再次复制</translation>
    </message>
    <message>
        <source>This machine</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>%1 (missing)</source>
        <translation>%1（不存在）</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::TargetsDialog</name>
    <message>
        <source>Targets</source>
        <translation>目标</translation>
    </message>
    <message>
        <source>&amp;Add</source>
        <translation>添加(&amp;A)</translation>
    </message>
    <message>
        <source>&amp;Remove</source>
        <translation>移除(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Test</source>
        <translation>测试(&amp;T)</translation>
    </message>
    <message>
        <source>Connecting…</source>
        <translation>正在连接…</translation>
    </message>
    <message>
        <source>&amp;Install…</source>
        <translation>安装(&amp;I)…</translation>
    </message>
    <message>
        <source>Put Stagecraft there, without root</source>
        <translation>在那里安装 Stagecraft，无需 root</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>What --on takes</source>
        <translation>--on 使用的名称</translation>
    </message>
    <message>
        <source>Host</source>
        <translation>主机</translation>
    </message>
    <message>
        <source>As ssh takes it. Empty for this machine, if it can run sbatch</source>
        <translation>按 ssh 的写法。若本机可运行 sbatch，留空表示本机</translation>
    </message>
    <message>
        <source>Options of ssh</source>
        <translation>ssh 选项</translation>
    </message>
    <message>
        <source>Your own configuration of ssh applies too</source>
        <translation>你自己的 ssh 配置同样生效</translation>
    </message>
    <message>
        <source>Submit jobs to Slurm</source>
        <translation>将作业提交到 Slurm</translation>
    </message>
    <message>
        <source>Options of sbatch</source>
        <translation>sbatch 选项</translation>
    </message>
    <message>
        <source>One on each line</source>
        <translation>每行一个</translation>
    </message>
    <message>
        <source>Program</source>
        <translation>程序</translation>
    </message>
    <message>
        <source>on the PATH; Install sets it</source>
        <translation>在 PATH 中；“安装”会设置它</translation>
    </message>
    <message>
        <source>The path of stagecraft there</source>
        <translation>stagecraft 在目标上的路径</translation>
    </message>
    <message>
        <source>Folder for data</source>
        <translation>数据文件夹</translation>
    </message>
    <message>
        <source>the home folder</source>
        <translation>主文件夹</translation>
    </message>
    <message>
        <source>Relative paths of data start from it</source>
        <translation>数据的相对路径以此为起点</translation>
    </message>
    <message>
        <source>Folder for runs</source>
        <translation>运行文件夹</translation>
    </message>
    <message>
        <source>On a cluster, one that all machines see</source>
        <translation>在集群上，须为所有机器都能访问的文件夹</translation>
    </message>
    <message>
        <source>Launcher</source>
        <translation>启动器</translation>
    </message>
    <message>
        <source>srun under Slurm, else none</source>
        <translation>Slurm 下为 srun，否则无</translation>
    </message>
    <message>
        <source>What goes before the program</source>
        <translation>写在程序之前的命令</translation>
    </message>
    <message>
        <source>Before each job</source>
        <translation>每个作业之前</translation>
    </message>
    <message>
        <source>Lines of shell</source>
        <translation>Shell 命令，每行一条</translation>
    </message>
    <message>
        <source>A target is a server that you reach with ssh, or a Slurm cluster. Add one to train there.</source>
        <translation>目标是可用 ssh 访问的服务器或 Slurm 集群。添加后即可在那里训练。</translation>
    </message>
    <message>
        <source>Installing…</source>
        <translation>正在安装…</translation>
    </message>
    <message>
        <source>A Headless Archive of Stagecraft</source>
        <translation>Stagecraft 的无界面安装包</translation>
    </message>
    <message>
        <source>%1 answers, with Stagecraft %2. Runs go to %3, where %4 are free.</source>
        <translation>%1 已应答，Stagecraft 版本为 %2。运行保存在 %3，剩余空间 %4。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::TimelineView</name>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Training</name>
    <message>
        <source>&amp;Train</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>See what a run of this plan and recipe would do, and start it</source>
        <translation>查看用此方案和配置运行会怎样，然后开始</translation>
    </message>
    <message>
        <source>&amp;Copy as Command</source>
        <translation>复制为命令</translation>
    </message>
    <message>
        <source>&amp;Verify</source>
        <translation>验证</translation>
    </message>
    <message>
        <source>Compare a few steps under this plan with the same on one device</source>
        <translation>按此方案训练几步，并与单设备的结果比较</translation>
    </message>
    <message>
        <source>A profile from elsewhere holds costs but no model, so it cannot be trained. Open a .pt2 file or a model of the zoo.</source>
        <translation>外部的性能剖析文件只含开销而不含模型，无法训练。请打开 .pt2 文件或模型库中的模型。</translation>
    </message>
    <message>
        <source>Correct or revert the recipe first. %1</source>
        <translation>请先改正或还原训练配置。%1</translation>
    </message>
    <message>
        <source>The command is on the clipboard. Its run will appear on the Runs page.</source>
        <translation>命令已复制到剪贴板。它启动的运行将显示在“运行”页中。</translation>
    </message>
    <message>
        <source>The verification was cancelled.</source>
        <translation>验证已取消。</translation>
    </message>
    <message>
        <source>Cancel &amp;Verifying</source>
        <translation>取消验证</translation>
    </message>
    <message>
        <source>Verifying the plan…</source>
        <translation>正在验证方案…</translation>
    </message>
    <message>
        <source>One device cannot hold the model. The plan trains the same weights as a second plan: the largest relative difference is %1.</source>
        <translation>单个设备容纳不下此模型。该方案训练出的权重与另一个方案相同：最大相对差异为 %1。</translation>
    </message>
    <message>
        <source>The plan trains the same weights as one device: the largest relative difference is %1.</source>
        <translation>此方案训练出的权重与单设备一致：最大相对差异为 %1。</translation>
    </message>
    <message>
        <source>The plan&apos;s weights differ from those that it is compared with: the largest relative difference is %1.</source>
        <translation>该方案的权重与对照不同：最大相对差异为 %1。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::WelcomePage</name>
    <message>
        <source>Recent</source>
        <translation>最近打开</translation>
    </message>
    <message>
        <source>Cut a model into stages, see the step predicted, and train it.</source>
        <translation>把模型切分成阶段，查看每步的预测，然后开始训练。</translation>
    </message>
    <message>
        <source>What you open appears here. You can also drop a model, a profile, a plan or a run&apos;s folder on the window.</source>
        <translation>打开过的内容会显示在这里。也可以把模型、性能剖析文件、方案或运行文件夹拖入窗口。</translation>
    </message>
    <message>
        <source>Examples</source>
        <translation>示例</translation>
    </message>
    <message>
        <source>ResNet-20 in two stages</source>
        <translation>两阶段的 ResNet-20</translation>
    </message>
    <message>
        <source>The place to begin: a small network, trained in minutes</source>
        <translation>从这里开始：几分钟即可训练完的小网络</translation>
    </message>
    <message>
        <source>ResNet-20 on two replicas</source>
        <translation>两个副本的 ResNet-20</translation>
    </message>
    <message>
        <source>Data parallelism, to compare with the pipeline</source>
        <translation>数据并行，可与流水线对比</translation>
    </message>
    <message>
        <source>GPT with a zero-bubble schedule</source>
        <translation>采用零气泡调度的 GPT</translation>
    </message>
    <message>
        <source>A language model whose weight gradients fill the gaps</source>
        <translation>用权重梯度计算填补空隙的语言模型</translation>
    </message>
    <message>
        <source>Vision transformer, interleaved</source>
        <translation>交错调度的视觉 Transformer</translation>
    </message>
    <message>
        <source>Four stages take turns on two devices</source>
        <translation>四个阶段轮流使用两个设备</translation>
    </message>
    <message>
        <source>GoogLeNet, cut across branches</source>
        <translation>跨分支切分的 GoogLeNet</translation>
    </message>
    <message>
        <source>Each branch can be cut in a place of its own</source>
        <translation>每个分支都可以在不同位置切分</translation>
    </message>
    <message>
        <source>DenseNet-121</source>
        <translation>DenseNet-121</translation>
    </message>
    <message>
        <source>A large graph, where many tensors cross each cut</source>
        <translation>大型计算图，每个切分处都有许多张量穿过</translation>
    </message>
    <message>
        <source>Llama 3 70B on 64 H100s</source>
        <translation>64 块 H100 上的 Llama 3 70B</translation>
    </message>
    <message>
        <source>Planned from estimates, with no GPU or weights</source>
        <translation>依据估计来规划，无需 GPU 或权重</translation>
    </message>
    <message>
        <source>Fine-tune DistilGPT-2 with LoRA</source>
        <translation>用 LoRA 微调 DistilGPT-2</translation>
    </message>
    <message>
        <source>On this manual. Downloads the model, and needs Python</source>
        <translation>以本手册为数据。会下载模型，需要 Python</translation>
    </message>
    <message>
        <source>Unsaved edits of %1 were left on %2.</source>
        <translation>%1 有未保存的编辑，时间为 %2。</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Discard</source>
        <translation>放弃</translation>
    </message>
    <message>
        <source>From the Hub</source>
        <translation>来自 Hub</translation>
    </message>
    <message>
        <source>From the zoo</source>
        <translation>来自模型库</translation>
    </message>
</context>
</TS>
